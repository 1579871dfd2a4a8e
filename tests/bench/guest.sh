#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
# Usage, in a guest: guest.sh SUITE ROUNDS table|profile
# Runs a suite with its transcript on the console, and leaves an archive of
# $out on the third disk. In it, "runs" has a line for each region or figure.

suite=$1 rounds=$2 mode=$3
out=/tmp/bench
exec >/dev/console 2>&1 </dev/null
. tests/guest/checks.sh
. tests/guest/alarms.sh

export BENCH_RUN=$out/run
mkdir -p $BENCH_RUN
uname -r >$out/kernel
runs=0

# figure NUMBER: what this run yields, in place of instructions.
figure()
{
	echo "$1" >$BENCH_RUN/figure
}

# Modules come and go between runs, and reading kallsyms takes seconds.
save_symbols()
{
	local table

	table=kallsyms.$(cut -d' ' -f1,6 /proc/modules | cksum | cut -d' ' -f1)
	[[ -e $out/$table ]] || grep ' [tTwW] ' /proc/kallsyms >"$out/$table"
	ln -s "$table" $out/symbols.$runs
	mv $BENCH_RUN/maps $out/maps.$runs
}

# run_once CASE GOAL LIMIT ROUND SIDE COMMAND...
run_once()
{
	local label

	runs=$((runs + 1))
	label=$(printf '%s\t' $runs "${@:1:5}")
	rm -f $BENCH_RUN/*
	"${@:6}" "$5"
	if [[ -e $BENCH_RUN/figure ]]; then
		echo "${label}figure"$'\t'"$(<$BENCH_RUN/figure)" >>$out/runs
		[[ ! -e $BENCH_RUN/regions ]]
		return
	fi
	while read -r operations; do
		echo "${label}region"$'\t'"$operations"
	done <$BENCH_RUN/regions >>$out/runs
	[[ $mode != profile ]] || save_symbols
}

# compare CASE GOAL LIMIT COMMAND...: runs "COMMAND... ours" and "COMMAND...
# baseline" in each round. Round 0 warms up, and the side that goes first alternates.
compare()
{
	local round side sides=(ours baseline)

	[[ $1 =~ $(<bench-cases) ]] || return 0
	for ((round = 0; round <= rounds; round++)); do
		for side in "${sides[@]}"; do
			run_once "${@:1:3}" $round "$side" "${@:4}"
		done
		sides=("${sides[1]}" "${sides[0]}")
	done
}

# So that one program has the same addresses in each of its processes.
echo 0 >/proc/sys/kernel/randomize_va_space
(
	set -euxo pipefail
	# shellcheck disable=SC2154 # from nfs.sh
	[[ $fabric != @(mlx5|rxe|siw) ]] || join_network alone
	# shellcheck source=/dev/null
	. "tests/bench/suites/$suite.sh"
)
status=$?
((status)) || ! kernel_is_quiet || touch $out/passed
tar -cf /dev/vdc -C $out .
sync /dev/vdc
