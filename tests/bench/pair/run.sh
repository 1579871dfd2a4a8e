#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
# Usage: run.sh SUITE KERNEL/FABRIC DIRECTORY ROUNDS
# Runs a suite here, which gives orders to an agent on a server and one on a
# client. Leaves "samples" in the directory: see ../samples.awk.

. "$(dirname "$0")/../../../scripts/guest/common.sh"
cd "$top"

suite=tests/bench/suites/$1.sh target=$2 run=$3 rounds=$4
counted=$(sed -n 's/^# counted: //p' "$suite")
deadline=$((SECONDS + ${LIMIT_S:-3600}))
declare -A to from

. tests/bench/pair/guests.sh

open_pipes()
{
	local in out

	mkfifo "$run/$1".{in,out}
	exec {in}<>"$run/$1.in" {out}<>"$run/$1.out"
	to[$1]=$in from[$1]=$out
}

# open_agent MACHINE: one way each, so that its death ends our reading.
open_agent()
{
	local in out

	exec {in}>"$run/$1.in" {out}<"$run/$1.out"
	to[$1]=$in from[$1]=$out
}

fields()
{
	local IFS=$'\t'

	echo "$*"
}

# ask MACHINE COMMAND...: starts it there.
ask()
{
	local command=("${@:2}")

	echo "$SECONDS s, $*" >>"$run/orders.log"
	echo "${command[*]@Q}" >&"${to[$1]}"
}

# await MACHINE...: prints what its command does, and counts between its cues.
await()
{
	local machine line

	for machine; do
		while ((SECONDS < deadline)) &&
			read -r -t $((deadline - SECONDS)) -u "${from[$machine]}" line; do
			case $line in
			@done) continue 2 ;;
			@ended) break ;;
			@start) counting start ;;
			@stop\ *)
				counting stop
				fields "$name" "$side" "$round" "${line#* }" >>"$run/regions"
				;;
			*) echo "$line" && continue ;;
			esac
			echo >&"${to[$machine]}"
		done
		tail -n 30 "$run/$machine.log" >&2
		die "the $machine failed, or time ran out, at:" \
			"$(tail -n 1 "$run/orders.log")"
	done
}

# on MACHINE COMMAND...
on()
{
	ask "$@"
	await "$1"
}

wanted()
{
	[[ $1 =~ ${CASES:-.} ]]
}

# target CASE METRIC ratio|ours LIMIT: the most that the ratio, or ours, may be.
target()
{
	! wanted "$1" || fields "$1" target "$3" "$2" "$4" >>"$run/samples"
}

# compare CASE TARGET COMMAND...: runs "COMMAND... ours" and "COMMAND... baseline"
# in each round. The side that goes first alternates.
compare()
{
	local name=$1 round side sides=(ours baseline)

	wanted "$name" || return 0
	say "$name"
	target "$name" instructions ratio "$2"
	for ((round = 1; round <= rounds; round++)); do
		for side in "${sides[@]}"; do
			"${@:3}" "$side"
		done
		sides=("${sides[1]}" "${sides[0]}")
	done
}

mkfifo "$run"/{server,client}.{in,out}
touch "$run"/{samples,regions,orders.log}
trap stop_machines EXIT
start_machines
# shellcheck source=/dev/null
. "$suite"
collect
