# SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
# shellcheck shell=bash
# Two guests. The client has only the in-tree modules.
#
#   client 192.0.2.2 --- 192.0.2.1 server
#
# pair-on: stock/mlx5+rxe
# soak-pair-on: debug/siw stock/rxe+mlx5 debug/mlx5+mlx5-bounce
# soak-pair-on: arm64-64k/card+stock/card stock/card+arm64-64k/card

. tests/guest/checks.sh

as_server()
{
	modprobe svcrdma
	start_nfsd
	eventually 400 test -e "$export_dir/finished"
	eventually 60 all_connections_closed
	check "$(counter rdma_read_bytes) > 12 << 20"
	check "$(counter rdma_write_bytes) > 12 << 20"
	served_cleanly
	fails 1 test -e /sys/module/rpcrdma
}

as_client()
{
	modprobe rpcrdma
	eventually 120 mount_nfs vers=4.2
	for version in 3 4.0 4.1 4.2; do
		remount_nfs vers=$version
		verify_io --direct=1 --bsrange=61-1m --bs_unaligned=1 --size=2m \
			--numjobs=2
	done
	touch /mnt/finished
	umount /mnt
	fails 1 test -e /sys/module/svcrdma
}
