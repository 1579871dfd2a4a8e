# SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
# shellcheck shell=bash
# One guest. A mount is made in the mounter's network namespace, which has
# no route to 192.0.2.1, and alone is allowed by the server.
#
#   p9rdmad: rdma1 on veth0 --- veth1, rdma2: mount, in "inner"
#
# runs-on: debug/rxe

. tests/guest/9p.sh

inner()
{
	nsenter --net=/run/netns/inner "$@"
}

modprobe p9rdma
ip netns add inner
ip link add veth0 type veth peer veth1 netns inner
ip address add 198.51.100.1/24 dev veth0
ip link set veth0 up
inner ip address add 198.51.100.2/24 dev veth1
inner ip link set veth1 up
rdma link add rdma1 type rxe netdev veth0
inner rdma link add rdma2 type rxe netdev veth1

head -c 100000 /dev/urandom >"$export_dir/data"
serve_9p --export "$export_dir" --allow 198.51.100.2
mount_fails EACCES 198.51.100.1 port=5640 'does not allow'
fails inner mount -t 9p -o trans=rdma "$server" /mnt
last_logged 'no route'
inner mount -t 9p -o trans=rdma 198.51.100.1 /mnt
check "$(counter mounts) == 1"
cmp "$export_dir/data" /mnt/data

umount /mnt
stop_9p
inner rdma link delete rdma2
rdma link delete rdma1
ip link delete veth0
ip netns delete inner
