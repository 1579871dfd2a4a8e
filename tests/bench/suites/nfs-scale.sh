# SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
# shellcheck shell=bash disable=SC2154 # the variables are pair/run.sh's
# GETATTRs from more and more connections, and on more CPUs. The client is ours.
# bench-on: stock/card-large
# counted: server

about title 'NFSv3 server, GETATTR'
on server serve_nfs 3
on server grant_equal_credits

watch_the_crowd()
{
	local name='rdmaxx-stat --top'

	start_counting
	on server rdmaxx-stat --top 1 1 >"$run/top"
	stop_counting 1
	grep -qE "^total +$connections " "$run/top" || die "rdmaxx-stat missed connections"
	# A second, at 3 billion instructions.
	fields target "$name" "$cost" ours 3000000000 3000000000 '' >>"$run/samples"
}

# paused CREDITS: with the crowd idle.
paused()
{
	local after

	((connections != 10000)) || watch_the_crowd
	[[ $before ]] || return 0
	on server sleep 8
	after=$(whole_number "$(on server settled_memory)")
	sample idle_kib "$((after - before))/$connections"
	sample credits "$1"
}

# row CASE CPUS CONNECTIONS DEPTH COUNT SIDE...
row()
{
	begin "$1" || return 0
	prepare_counting
	connections=$3
	on server use_cpus "$2"
	for side in "${@:6}"; do
		before=
		((connections != 1000)) ||
			before=$(whole_number "$(on server settled_memory)")
		on client crowd "$side" "$connections" "$4" $(($5 * scale)) "$rounds"
	done
}

row '4 CPUs' 4 64 64 2048 ours baseline
row '1 CPU' 1 64 64 2048 ours baseline
row '16 connections' 1 16 16 2048 ours baseline
row '1,000 connections' 1 1000 16 2000 ours baseline
# The in-tree server would need 23 GiB.
row '10,000 connections' 1 10000 16 10000 ours

target '4 CPUs' "$cost" against 1.1 1.15 '1 CPU'
target '10,000 connections' "$cost" against 1.1 1.15 '16 connections'
target '1,000 connections' idle_kib ratio 0.06 0.065
target '1,000 connections' credits equal 1 1
