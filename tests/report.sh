# SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
# shellcheck shell=bash
# Sourced: results, gathered in one file from any number of processes.

results=${results:-$top/build/results}

# report ok|FAILED|skipped NAME [DETAIL]
report()
{
	printf '%-7s %s%s\n' "$1" "$2" "${3:+ ($3)}" | tee -a "$results"
}

# step NAME COMMAND...: one result, with the output only if it failed. The command
# fails at its first error.
step()
{
	local - start=$SECONDS log=$top/build/logs/${1//[^[:alnum:]]/-}.log status

	mkdir -p "${log%/*}"
	set +e
	(set -ex; "${@:2}") >"$log" 2>&1
	status=$?
	if ((status == 0)); then
		report ok "$1" "$((SECONDS - start)) s"
	else
		tail -n 60 "$log"
		report FAILED "$1" "see $log"
	fi
}

# Prints the closing line, and fails unless something ran and nothing failed.
summary()
{
	awk '$1 == "FAILED" { print } { n[$1]++ }
		END {
			printf "%d passed, %d failed", n["ok"], n["FAILED"]
			print n["skipped"] ? ", " n["skipped"] " skipped" : ""
			exit n["FAILED"] || !n["ok"]
		}' "$results"
}
