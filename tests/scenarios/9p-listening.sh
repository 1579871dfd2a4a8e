# SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
# shellcheck shell=bash
# One guest. p9rdmad listens on two addresses. One is on a bond, which fails over,
# and the other on a card, which goes and comes back. It listens on each again.
#
#   rdma0 on net0, 192.0.2.1      rdma1 on bond0, 198.51.100.1: left, then right
#
# runs-on: stock/mlx5

. tests/guest/9p.sh
. tests/guest/bond.sh

bonded=198.51.100.1

listens_again()
{
	eventually 60 grep "listening on $1 port 5640 again" /tmp/p9rdmad.log
}

modprobe rdma_rxe
modprobe p9rdma reconnect_timeout_s=0
add_bond $bonded
trap 'umount -a -f -t 9p; stop_9p; remove_bond' EXIT

echo hello >"$export_dir/file"
serve_export --allow $bonded --listen "$server" --listen $bonded
eventually 30 mount_9p '' /mnt $bonded

# That mount cannot resume, which keeps the server from starting over.
remove_device
add_device
listens_again "$server"
eventually 30 mount_9p '' /run/second
grep hello /mnt/file
grep hello /run/second/file

# Last, as rxe can stop connecting for good if it is asked to during a failover.
ip link set bond0 type bond active_slave right
listens_again $bonded
rdma resource show cm_id link rdma1 | grep "LISTEN.* $bonded:5640"
