# SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
# shellcheck shell=bash
# One guest. A server in its own network namespace, with its own RDMA device,
# and a client in the first one. The server's processes are killed and its
# namespace is deleted, under a client that is busy.
#
#   client: rdma1 on veth0 --- veth1, rdma2: nfsd in "inner"
#
# runs-on: debug/rxe

. tests/guest/crowds.sh
. tests/guest/namespace.sh

load_modules
add_inner
trap remove_inner EXIT

# The same port is free in each namespace.
start_nfsd
inner unshare --pid --fork --kill-child --mount-proc bash -ec '
	. /rdmaxx/scripts/guest/nfs.sh
	mount -t tmpfs run /run
	mount -t tmpfs state /var/lib/nfs
	touch /var/lib/nfs/etab
	start_daemons
	start_nfsd
	touch /tmp/inner-up
	until [ -e /tmp/inner-stop ]; do sleep 0.2; done' &
container=$!
eventually 60 test -e /tmp/inner-up

server=$inner_address mount_nfs vers=4.2,soft,timeo=100,retrans=1
head -c 512K /dev/urandom >/tmp/data
dd if=/tmp/data of=/mnt/data oflag=direct bs=256K status=none
check "$(find /proc/fs/nfsd/clients -mindepth 1 | wc -l) == 0"
served_cleanly

dd if=/dev/zero of=/mnt/endless oflag=direct bs=64K &
eventually 60 test -s "$export_dir/endless"
ip netns delete inner
touch /tmp/inner-stop
wait $container
eventually 60 nothing_is_held
eventually 60 inner_is_freed
cmp /tmp/data "$export_dir/data"

kill $!
eventually 120 umount -f /mnt
mount_nfs vers=4.2
