# SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
# shellcheck shell=bash
# One guest, as server and client. Each of svcrdma's allocations, mappings and
# verbs fails in turn. In a soak they then fail now and again, under a busy mount.
# runs-on: debug/siw
# soak-on: debug/mlx5 debug/siw

. tests/guest/load.sh

faults=/sys/kernel/debug/fail_svcrdma
errors=/sys/module/svcrdma/errors

serve
tune max_requests 1
tune max_bc_requests 1
touch "$export_dir/file"
points=30 causes=(no_memory post no_receives accept)
[[ ${fabric:?} != siw ]] || points=40 causes+=(no_region registration)
check "$(PATIENCE_S=60 nfs-fault-sweep file) >= $points"
eventually 60 nothing_is_held
for cause in "${causes[@]}"; do
	check "$(<"$errors/$cause") > 0"
done
check "$(<$errors/bug) == 0 && $(<$errors/other) == 0"
holds 'memory_waits > 0'
[[ ${soak:-} ]] || return 0

tune max_requests 4
failed=$(counter connections_failed)
mount_nfs vers=3
start_load write read
echo 151 >$faults/interval
echo -1 >$faults/times
echo 100 >$faults/probability
eventually 300 holds "connections_failed >= $failed + 4"
echo 0 >$faults/probability
load_moves
finish_load "$export_dir"
