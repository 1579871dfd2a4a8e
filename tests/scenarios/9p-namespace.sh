# SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
# shellcheck shell=bash
# One guest. A mount is made in the mounter's network namespace, which has
# no route to 192.0.2.1, and alone is allowed by the server.
#
#   p9rdmad: rdma1 on veth0 --- veth1, rdma2: mount, in "inner"
#
# It makes rxe devices of its own.
# runs-on: debug/siw

. tests/guest/9p.sh
. tests/guest/namespace.sh

modprobe p9rdma
add_inner
trap remove_inner EXIT

head -c 100000 /dev/urandom >"$export_dir/data"
serve_9p --export "$export_dir" --allow "$inner_address"
mount_fails EACCES "$outer_address" port=5640 'does not allow'
fails 'Network is unreachable' inner mount -t 9p -o trans=rdma "$server" /mnt
last_logged 'no route'
inner mount -t 9p -o trans=rdma "$outer_address" /mnt
check "$(counter mounts) == 1"
cmp "$export_dir/data" /mnt/data

umount /mnt
stop_9p
ip netns delete inner
eventually 60 inner_is_freed
