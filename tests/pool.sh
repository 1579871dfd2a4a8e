# SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
# shellcheck shell=bash disable=SC2154 # top and cache are common.sh's
# Sourced: runs jobs side by side, the longest first, and times them.

. "$top/tests/soak.sh"

durations=$cache/durations
pool=()

# One job for each CPU, if there are 3 GiB for each.
pool_size()
{
	awk -v cpus="$(nproc)" '$1 == "MemTotal:" {
		fit = int($2 / 3 / 2 ^ 20)
		print fit < 1 ? 1 : fit < cpus ? fit : cpus
	}' /proc/meminfo
}

# The longest that a job has taken: a shorter run may have had cached results.
longest_s()
{
	cat "$durations/$1" 2>/dev/null || echo 0
}

# add_job NAME GUESSED-SECONDS COMMAND...: none of them has a space in it.
add_job()
{
	local name=${1//\//-} seconds

	seconds=$(longest_s "$name")
	pool+=("$((seconds > $2 ? seconds : $2)) $name ${*:3}")
}

# run_job NAME COMMAND...
run_job()
{
	local log=$top/build/logs/job-$1.log start=$SECONDS

	env --default-signal=INT "${@:2}" 2>&1 | tee "$log" ||
		report FAILED "running $1" "see $log"
	say "$1 took $((SECONDS - start)) s"
	mkdir -p "$durations"
	((SECONDS - start <= $(longest_s "$1"))) || echo $((SECONDS - start)) >"$durations/$1"
}

# end_jobs [PID]: all that descend from it, or from this shell.
end_jobs()
{
	local child

	for child in $(pgrep -P "${1:-$$}"); do
		kill -STOP "$child" 2>/dev/null || continue
		end_jobs "$child"
		kill -TERM "$child" 2>/dev/null || continue
		kill -CONT "$child" 2>/dev/null || true
	done
}

# In a subshell, so that it counts and waits for its own jobs alone.
run_pool()
(
	size=$(pool_size)
	while read -r -a job; do
		while (($(jobs -rp | wc -l) >= size)); do wait -n || true; done
		time_is_up || run_job "${job[@]:1}" </dev/null &
	done < <(printf '%s\n' "${pool[@]}" | grep . | sort -srn)
	wait
)
