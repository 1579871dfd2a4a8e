#!/bin/bash
# Usage: BENCH_SERVER=ADDRESS BENCH_CLIENT=ADDRESS check-hosts.sh DIRECTORY
# Checks data and measures on two real hosts, and writes DIRECTORY/report.txt.
# A part that would disturb something that runs there is left out, and the report
# says so.

. "$(dirname "$0")/../../scripts/guest/common.sh"
cd "$top"

out=$1
report=$out/report.txt

# run_part SUITE: prints how it went.
run_part()
{
	local run=$out/$1 reason

	rm -rf "$run"
	mkdir -p "$run"
	say "Running $1"
	if tests/bench/pair/run.sh "$1" hosts "$run" "${ROUNDS:-5}" >"$run/output" 2>&1 \
		</dev/null; then
		echo "$1: passed"
	elif reason=$(grep -shm1 '^in use: ' "$run"/*.errors); then
		echo "$1: not run, as ${reason#in use: }"
	else
		echo "$1: FAILED"
		tail -n 40 "$run/output" | sed 's/^/    /'
	fi
}

mkdir -p "$out"
{
	echo "rdmaxx on ${BENCH_SERVER:-} and ${BENCH_CLIENT:-}, $(date -u +%F)"
	echo
	[[ $(run_part describe) == *passed ]] ||
		die "cannot use the hosts: $(tail -n 5 "$out/describe/output")"
	for suite in nfs-integrity 9p-integrity nfs 9p fio jobs; do
		run_part $suite
	done
	for suite in nfs 9p fio jobs; do
		# The limits were not set for these hosts.
		! grep -q '^sample' "$out/$suite/samples" ||
			/usr/bin/python3 -B tests/bench/report table "$out/$suite" || true
	done
	run_part describe >/dev/null
	cat "$out/describe/output"
} | tee "$report"
say "The report is $report"
! grep -q ': FAILED$' "$report" && grep -q 'integrity: passed$' "$report"
