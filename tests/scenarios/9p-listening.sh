# SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
# shellcheck shell=bash
# One guest. p9rdmad listens on two addresses. One is on a bond, which fails over,
# and the other on a card, which goes and comes back. It listens on each again.
#
#   rdma0 on net0, 192.0.2.1      rdma1 on bond0, 198.51.100.1: left, right, left
#
# runs-on: stock/mlx5

. tests/guest/9p.sh
. tests/guest/bond.sh

bonded=198.51.100.1

has_said()
{
	(($(grep -c "$2" /tmp/p9rdmad.log) >= $1))
}

# listens_again ADDRESS COUNT
listens_again()
{
	eventually 60 has_said "$2" "listening on $1 port 5640 again"
}

# The kernel drops a bond's GIDs and adds them again some time after a failover, and
# rxe stops connecting for good if it is asked to meanwhile. One ordered queue makes
# all such changes, so they are over once a later address has its GID.
await_gids()
{
	ip address add 192.0.2.99/32 dev net0
	eventually 60 grep -qsr ffff:c000:0263 /sys/class/infiniband/rdma0/ports/1/gids
	ip address delete 192.0.2.99/32 dev net0
}

modprobe rdma_rxe
modprobe p9rdma reconnect_timeout_s=0
add_bond $bonded
trap 'umount -a -f -t 9p; stop_9p; remove_bond' EXIT

echo hello >"$export_dir/file"
serve_export --allow $bonded --listen "$server" --listen $bonded
ip link set bond0 type bond active_slave right
listens_again $bonded 1
await_gids
eventually 30 mount_9p '' /mnt $bonded

# That mount cannot resume, which keeps the server from starting over.
remove_device
add_device
listens_again "$server" 1
eventually 30 mount_9p '' /run/second
grep hello /mnt/file
grep hello /run/second/file

# And under a mount. That is last, as its disconnect can meet the failover.
ip link set bond0 type bond active_slave left
listens_again $bonded 2
rdma resource show cm_id link rdma1 | grep "LISTEN.* $bonded:5640"
