# SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
# shellcheck shell=bash disable=SC2154 # the variables are pair/run.sh's
# svcrdma against rpcrdma's server, under one nfsd. The client is in-tree.
# bench-on: stock/card stock/mlx5 stock-7.3/card
# counted: server

read -ra options <<<"${SVCRDMA_OPTIONS:-}"
about title "NFSv${NFS_VERSION:-3} server"
on server serve_nfs "${NFS_VERSION:-3}" "${options[@]}"
on server listener bare-verbs "$server" "$floor_port"
on client mount_nfs_sides "$(on server print_export)" "${NFS_VERSION:-3}"

served_by_us()
{
	on server cat /sys/module/svcrdma/counters/calls
}

# KIND BYTES DEPTH COUNT SIDE
on_its_mount()
{
	operate "nfs-$5" "$@"
}

# row CASE GOAL LIMIT KIND BYTES DEPTH COUNT
row()
{
	compare "${@:1:3}" on_its_mount "${@:4}"
	target "$1" allocations ours 0 0
	(($6 > 1)) || target "$1" dispatches ours 1 1.2
}

row 'GETATTR' 0.40 0.50 stat 0 1 200
row 'READ 4 KiB' 0.38 0.50 read 4096 1 200
row 'WRITE 4 KiB' 0.40 0.48 write 4096 1 200
row 'GETATTR x16' 0.52 0.75 stat 0 16 600
row 'READ 4 KiB x16' 0.75 0.70 read 4096 16 400
row 'WRITE 4 KiB x16' 0.75 0.70 write 4096 16 400
row 'READ 1 MiB' 0.16 0.18 read 1048576 1 6
row 'WRITE 1 MiB' 0.33 0.35 write 1048576 1 6
target 'GETATTR x16' dispatches ours 1 1.05

if is_reference; then
	target 'GETATTR' transport ratio 1 1.5
	target 'READ 4 KiB' transport ratio 1 1.7
	target 'WRITE 4 KiB' transport ratio 1 1.85
fi
