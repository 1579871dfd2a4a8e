# SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
# shellcheck shell=bash disable=SC2154 # the variables are pair/run.sh's
# check-hosts.sh, tried on two guests. The client guest drives both by
# ssh. Its figures mean nothing, and only what is measured and undone is checked.
# bench-on: stock/card
# counted: none

on_both . tests/bench/pair/agent/as-hosts.sh
key=$(on client make_key)
on_both admit "$key"

# A guest has no performance counters, but perf does count software events.
on client check_hosts '^(GETATTR|stat|ls -l, small tree)$' context-switches \
	'^nfs-integrity: passed' '^9p-integrity: passed' '^fio: passed' '^jobs: passed' \
	'of the whole client, from perf' '^rdma0: mlx5_core'
on client was_measured nfs
on client jobs_were_measured
on client was_measured 9p
on_both is_as_before

# Without such a counter, it falls back to busy time.
on server modprobe svcrdma
on client check_hosts '^stat$' instructions '^nfs: not run, as svcrdma is loaded' \
	'busy CPU time of the whole client'
on client was_measured 9p
on server unload svcrdma
on_both is_as_before

on server start_services
on client use_services "$(on server print_export)"
on_both save_state
on client check_hosts '^stat$' instructions \
	'^nfs-integrity: not run, as nfsd is running' '^9p-integrity: passed' \
	'^9p: not run, as p9rdma is loaded'
on_both is_as_before
on client services_work
