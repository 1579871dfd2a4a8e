# SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
# shellcheck shell=bash disable=SC2154 # the variables are pair/run.sh's
# The mode for real hosts, tried on two guests. The client guest drives both by
# ssh. Its figures mean nothing, and only what is measured and undone is checked.
# bench-on: stock/rxe
# counted: none

on_both . tests/bench/pair/agent/as-hosts.sh
key=$(on client make_key)
on_both admit "$key"

# A guest has no performance counters, but perf does count software events.
on client drive nfs '^GETATTR$' instructions 'busy CPU time of the whole server'
on client drive 9p '^stat$' context-switches 'of the whole client, from perf'
on_both is_as_before

on server modprobe svcrdma
on client is_refused nfs 'svcrdma is loaded'
on server rmmod svcrdma
on_both is_as_before
