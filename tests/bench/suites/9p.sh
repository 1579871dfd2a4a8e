# SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
# shellcheck shell=bash disable=SC2154 # the variables are pair/run.sh's
# p9rdma against 9pnet_rdma, uncached, with p9rdmad on the other machine.
# bench-on: stock/card stock/mlx5 stock-7.3/card
# counted: client

about title '9P client'
on server serve_9p_sides tcp
on server listener bare-verbs "$server" "$floor_port"
on client mount_9p_sides "$(on server print_export)" tcp

served_by_us()
{
	on client cat /sys/module/p9rdma/counters/requests
}

# BASELINE'S-MOUNT KIND BYTES COUNT SIDE
on_its_mount()
{
	operate "9p-${5/baseline/$1}" "$2" "$3" 1 "$4" "$5"
}

compare 'stat' 0.50 0.72 on_its_mount baseline stat 0 200
compare 'read 4 KiB' 0.60 0.72 on_its_mount baseline read 4096 200
compare 'write 4 KiB' 0.60 0.76 on_its_mount baseline write 4096 150

# 9pnet_rdma is at its best with one msize or the other, and ours must beat both.
declare -A goals=([read]=0.20 [write]=0.10) limits=([read]=0.32 [write]=0.13)
for kind in read write; do
	compare "$kind 1 MiB, msize 64K" "${goals[$kind]}" "${limits[$kind]}" \
		on_its_mount baseline $kind 1048576 6
	compare "$kind 1 MiB, msize 1M" "${goals[$kind]}" "${limits[$kind]}" \
		on_its_mount baseline-1m $kind 1048576 6
done
