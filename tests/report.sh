# SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
# shellcheck shell=bash disable=SC2154 # top and cache are common.sh's
# Sourced: results, gathered in one file from any number of processes.

. "$top/tests/guest/alarms.sh"
. "$top/tests/guest/failure.sh"

results=${results:-$top/build/results}

# report ok|cached|FAILED|skipped NAME [DETAIL]
report()
{
	printf '%-7s %s%s\n' "$1" "$2" "${3:+ ($3)}" | tee -a "$results"
}

# telling_lines COUNT LOG: at most that many, with a gap marked by "~". They are the
# first complaint and what follows it, and what leads up to the last few lines that
# begin with "#### ", or else to the end.
telling_lines()
{
	local complaints="$alarms|Kernel panic|: Failure\$|error:|ERROR: |^In .* line [0-9]+:"

	tr -d '\r\0' <"$2" | awk -v most="$1" -v complaints="$complaints" '
		function take(i) {
			if (i < 1 || i > n || i in taken || count == most) return
			taken[i]; count++
		}
		NF { line[++n] = $0 }
		/(^|[^#])#### / { mark[++marks] = n }
		!first && !/^\++ / && $0 ~ complaints { first = n }
		END {
			if (!marks) mark[++marks] = n
			for (away = 0; away < most; away++) {
				if (first) take(first + away)
				for (m = marks; m && m > marks - 3; m--) take(mark[m] - away)
			}
			for (i = 1; i <= n; i++) if (i in taken)
				print (i == 1 || (i - 1) in taken ? "    " : "  ~ ") line[i]
		}' | c++filt | cut -c-200
}

# report_failure NAME LOG [WHY]
report_failure()
{
	telling_lines 30 "$2"
	report FAILED "$1" "${3:+$3; }see $2"
}

# step NAME COMMAND...: one result, with some output only if it failed. The command
# fails at its first error. It may say that it "reused N of M verdicts".
step()
{
	local - start=$SECONDS log=$top/build/logs/${1//[^[:alnum:]]/-}.log status reused

	mkdir -p "${log%/*}"
	: >"$log"
	set +e
	# shellcheck disable=SC2094 # both append
	(name_failures "$log"; set -ex; "${@:2}") >>"$log" 2>&1
	status=$?
	reused=$(grep -axE 'reused [0-9]+ of [0-9]+ verdicts' "$log")
	if ((status)); then
		report_failure "$1" "$log"
	elif grep -qE ' ([0-9]+) of \1 ' <<<"$reused"; then
		report cached "$1" "$((SECONDS - start)) s; $reused"
	else
		report ok "$1" "$((SECONDS - start)) s${reused:+; $reused}"
	fi
}

# In some 60 lines however many there are, as a CI service shows only the end.
show_failures()
{
	local failures failure each

	mapfile -t failures < <(grep '^FAILED .*see /.*)$' "$results")
	each=$((48 / (${#failures[@]} + !${#failures[@]}) - 1))
	for failure in "${failures[@]:0:12}"; do
		echo "$failure"
		failure=${failure##*see }
		telling_lines $((each > 20 ? 20 : each < 3 ? 3 : each)) "${failure%)}"
	done
	{
		printf '%s\n' "${failures[@]:12}"
		grep -v 'see /.*)$' "$results" || true
	} | awk '$1 == "FAILED" && ++n <= 10; END { if (n > 10) print "and", n - 10, "more" }'
}

# Prints the closing line, and fails unless something passed and nothing failed.
summary()
{
	show_failures
	awk '{ n[$1]++ }
		END {
			passed = n["ok"] + n["cached"]
			if (n["cached"]) print n["cached"], "of those that passed are cached"
			printf "%d passed, %d failed", passed, n["FAILED"]
			print n["skipped"] ? ", " n["skipped"] " skipped" : ""
			exit n["FAILED"] || !passed
		}' "$results"
}
