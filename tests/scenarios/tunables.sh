# SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
# shellcheck shell=bash
# One guest, as server and client. A tunable refuses what is out of its range,
# and applies to the next connection. Spare buffers go under memory pressure.
# runs-on: stock/mlx5
# soak-on: debug/siw

. tests/guest/load.sh
. tests/guest/tracing.sh

parameters=/sys/module/svcrdma/parameters

# ranges NAME LEAST MOST
ranges()
{
	local bad was

	was=$(<"$parameters/$1")
	tune "$1" "$2"
	tune "$1" "$3"
	for bad in $(($2 - 1)) $(($3 + 1)) -1 4k ' '; do
		fails 'Invalid argument|out of range' tune "$1" "$bad"
	done
	grep -x "$3" "$parameters/$1"
	logged "svcrdma: $1 must be a number from $2 to $3"
	tune "$1" "$was"
}

# connects_with CREDITS CALLBACKS INLINE
connects_with()
{
	tune max_requests "$1"
	tune max_bc_requests "$2"
	tune max_req_size "$3"
	mount_nfs vers=4.2
	cd /sys/module/svcrdma/connections/* || return
	check "$(<credits) == $1 && $(<callback_credits) == $2 && $(<call_inline) == $3"
	cd /rdmaxx || return
	verify_io --direct=1 --bsrange=61-20k --bs_unaligned=1 --size=128k --numjobs=2
	umount /mnt
	eventually 60 nothing_is_held
}

fails 'Invalid argument' modprobe svcrdma max_requests=0
serve
ranges max_requests 1 4096
ranges max_req_size 1024 65536
ranges max_bc_requests 1 32
ranges max_connections 1 1048576
ranges max_held_kb 64 4294967295
ranges stall_timeout_ms 1000 3600000
fails 'Invalid argument' tune max_req_size 5000
logged 'svcrdma: max_req_size must be a multiple of 1024'

connects_with 2 1 1024
connects_with 200 32 65536
served_cleanly

# Under load no tick would free them, so the shrinker's report is its own work.
shrinks()
{
	echo 2 >/proc/sys/vm/drop_caches
	grep -qE 'mm_shrink_slab_end: svcrdma.* return val [1-9]' "$tracing/trace"
}

tune max_req_size 4096
mount_nfs vers=3,wsize=1048576
start_load write write write
start_tracing vmscan
eventually 100 shrinks
stop_tracing
finish_load "$export_dir"
