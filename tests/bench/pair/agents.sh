# SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
# shellcheck shell=bash disable=SC2154 # the variables are run.sh's
# Sourced by run.sh: gives orders to the agents, and reads their answers.

declare -A to from agents=()

# open_agent NAME COMMAND...: starts it in the background, on a pair of pipes.
open_agent()
{
	local in out

	mkfifo "$run/$1".{in,out}
	(
		for in in "${to[@]}"; do exec {in}>&-; done
		exec "${@:2}"
	) <"$run/$1.in" >"$run/$1.out" 2>>"$run/$1.errors" &
	agents[$1]=$!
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
		show_last_words "$agent"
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

# An agent may be waiting for the other machine, as on a hard mount, and would do
# so until time ran out. So this waits for any to end, and ends the rest.
end_agents_together()
{
	local agent

	while sleep 1; do
		for agent in "${!agents[@]}"; do
			kill -0 "${agents[$agent]}" 2>/dev/null && continue
			show_last_words "$agent"
			say "the $agent has stopped"
			kill "${agents[@]}" 2>/dev/null || true
			return
		done
	done
}

show_last_words()
{
	tail -qn 60 "$run/$1".{console,errors} >&2 2>/dev/null || true
}
