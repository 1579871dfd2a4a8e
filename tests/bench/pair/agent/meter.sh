# SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
# shellcheck shell=bash disable=SC2154 # the variables are the agent's
# Sourced by the agent: counts on a real host, with perf or else /proc/stat.

perf_total()
{
	awk -F, '$1 ~ /^[0-9]/ { total += $1; found = 1 }
		END { printf "%.0f\n", total; exit !found }' "$work/perf"
}

# can_count EVENT: prints "yes" if perf can.
can_count()
{
	if perf stat -a -x, -o "$work/perf" -e "$1" true >&2 && perf_total >&2; then
		echo yes
	fi
}

# Sets busy_ticks and switches, with no process started.
read_proc_stat()
{
	local word first nice system irq softirq

	while read -r word first nice system _ _ irq softirq _; do
		case $word in
		cpu) busy_ticks=$((first + nice + system + irq + softirq)) ;;
		ctxt) switches=$first ;;
		esac
	done </proc/stat
}

# start_meter EVENT|cpu_ns
start_meter()
{
	event=${1#cpu_ns}
	if [[ $event ]]; then
		coproc counting {
			exec perf stat -a -x, -o "$work/perf" -e "$event" sh -c 'echo; read _'
		}
		perf_pid=$counting_PID
		read -r -u "${counting[0]}"
	fi
	read_proc_stat
	at_start=("$busy_ticks" "$switches")
}

# Prints the events or nanoseconds since then, and the context switches.
stop_meter()
{
	local total

	read_proc_stat
	if [[ $event ]]; then
		echo >&"${counting[1]}"
		wait "$perf_pid"
		total=$(perf_total)
	else
		total=$(((busy_ticks - at_start[0]) * 1000000000 / $(getconf CLK_TCK)))
	fi
	echo "$total $((switches - at_start[1]))"
}
