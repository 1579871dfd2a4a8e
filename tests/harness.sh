#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
# Usage: harness.sh
# Shows that a guest's failures are noticed, with the scenarios in guest/faulty/.

. "$(dirname "$0")/../scripts/guest/common.sh"
. "$top/scripts/guest/qemu.sh"
. "$top/tests/report.sh"

dir=$top/build/harness
rm -rf "$dir"
mkdir -p "$dir"

boot()
{
	results=$dir/results LOGS=$dir LIMIT_S=$1 "$top/tests/boot.sh" \
		stock/rxe alone "${@:2}" >>"$dir/output"
}

# notices WHAT PATTERN...
notices()
{
	local pattern

	for pattern in "${@:2}"; do
		grep -qE "$pattern" "$dir/output" && continue
		cat "$dir/output"
		report FAILED "harness: notices $1"
		return
	done
	report ok "harness: notices $1"
}

# The job ends while the pipe is full, with its last lines still in the guest.
# One CPU: so many interrupts can seed the kernel's random numbers, upon which it
# patches code that another would be running.
read_slowly()
{
	RDMAXX_CPUS=1 prepare_guest stock "$dir" 'seq 11200'
	"${qemu[@]}" -serial "file:$dir/console.log" -serial stdio </dev/null |
		{ read -r && sleep 4 && tail -n 1; } >>"$dir/output"
	tail -n 40 "$dir/console.log" >>"$dir/output"
}

read_slowly
boot 15 tests/guest/faulty/{error,alarm,hang,error}.sh
boot 60 tests/guest/faulty/crash.sh
notices "a job's last line" '^11200'
notices "a failed command" '^FAILED +error' '^\++ false'
notices "a kernel warning" '^FAILED +alarm'
notices "a hang" '^FAILED +hang.*hung for 15 s' 'last words' '^skipped +error'
notices "a panic" '^FAILED +crash.*the guest died' 'Kernel panic'
