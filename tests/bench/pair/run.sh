#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
# Usage: run.sh SUITE KERNEL/FABRIC|hosts DIRECTORY ROUNDS
# Runs a suite here, which gives orders to an agent on a server and one on a
# client. Leaves what it measured in the directory, for tests/bench/report.

. "$(dirname "$0")/../../../scripts/guest/common.sh"
cd "$top"

pair=tests/bench/pair
suite=$1 target=$2 run=$3 rounds=$4
counted=$(sed -n 's/^# counted: //p' "tests/bench/suites/$suite.sh")
deadline=$((SECONDS + ${LIMIT_S:-3600}))
declare -A to from

# Either sets server, client, scale and cost, and defines start_machines,
# stop_machines, prepare_counting, start_counting, stop_counting and collect.
if [[ $target == hosts ]]; then
	. tests/bench/pair/hosts.sh
else
	. tests/bench/pair/guests.sh
fi
. tests/bench/pair/suite.sh

# open_agent NAME COMMAND...: starts it in the background, on a pair of pipes.
open_agent()
{
	local in out

	mkfifo "$run/$1".{in,out}
	(
		for in in "${to[@]}"; do exec {in}>&-; done
		exec "${@:2}"
	) <"$run/$1.in" >"$run/$1.out" 2>>"$run/$1.errors" &
	agents+=($!)
	exec {in}>"$run/$1.in" {out}<"$run/$1.out"
	to[$1]=$in from[$1]=$out
	rm "$run/$1".{in,out}
}

# ask AGENT COMMAND...: starts it there.
ask()
{
	local command=("${@:2}")

	echo "$SECONDS s, $*" >>"$run/orders.log"
	echo "${command[*]@Q}" >&"${to[$1]}"
}

# await AGENT...: prints what its command does, and acts on its cues.
await()
{
	local agent line

	for agent; do
		while ((SECONDS < deadline)) &&
			read -r -t $((deadline - SECONDS)) -u "${from[$agent]}" line; do
			case $line in
			@done) continue 2 ;;
			@ended) break ;;
			@start\ *) start_counting ;;
			@stop\ *) stop_counting "$(whole_number "${line#* }")" ;;
			@pause\ *) paused "$(whole_number "${line#* }")" ;;
			*) echo "$line" && continue ;;
			esac
			echo >&"${to[$agent]}"
		done
		tail -qn 30 "$run/$agent".{console,errors} >&2 2>/dev/null || true
		die "the $agent failed, or time ran out, at:" \
			"$(tail -n 1 "$run/orders.log")"
	done
}

# whole_number TEXT: a machine's answer, made safe for arithmetic.
whole_number()
{
	[[ $1 =~ ^[0-9]+$ ]] || die "'$1' is not a number"
	echo "$1"
}

agents=()
touch "$run/samples"
echo 'starting' >"$run/orders.log"
trap stop_machines EXIT
start_machines
on server set_addresses "$server" "$client"
on client set_addresses "$server" "$client"
about suite "$suite"
about baseline in-tree
about machines "$target"
about kernel "$(on server uname -r)"
# shellcheck source=/dev/null
. "tests/bench/suites/$suite.sh"
collect
