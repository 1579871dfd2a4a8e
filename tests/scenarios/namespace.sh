# SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
# shellcheck shell=bash
# One guest. A server in its own network namespace, with its own RDMA device,
# and a client in the first one. The server's processes are killed and its
# namespace is deleted, under clients that are in mid-WRITE. Those are not the
# kernel's, which would keep its end of the link from being removed.
#
#   client: rdma1 on veth0 --- veth1, rdma2: nfsd in "inner"
#
# soak-on: debug/rxe

. tests/guest/crowds.sh
. tests/guest/namespace.sh

serve_a_crowd
add_inner
trap 'pkill -KILL -x rude-nfs-client || true; remove_inner' EXIT

# The same port is free in each namespace.
inner unshare --pid --fork --kill-child --mount-proc bash -ec '
	. /rdmaxx/scripts/guest/nfs.sh
	mount -t tmpfs run /run
	mount -t tmpfs state /var/lib/nfs
	touch /var/lib/nfs/etab
	start_daemons
	start_nfsd
	touch /tmp/inner-up
	until [ -e /tmp/inner-stop ]; do sleep 0.2; done' 5>&- &
container=$!
eventually 60 test -e /tmp/inner-up

server=$inner_address mount_nfs vers=4.2
head -c 512K /dev/urandom >/tmp/data
dd if=/tmp/data of=/mnt/data oflag=direct bs=256K status=none
check "$(find /proc/fs/nfsd/clients -mindepth 1 | wc -l) == 0"
served_cleanly
umount /mnt
eventually 60 nothing_is_held

SERVER=$inner_address start_rude stall 2
eventually 60 holds 'held_bytes > 0'
ip netns delete inner
touch /tmp/inner-stop
wait $container
eventually 60 nothing_is_held
eventually 60 fails 1 pgrep -x rude-nfs-client
eventually 60 inner_is_freed
cmp /tmp/data "$export_dir/data"
mount_nfs vers=4.2
