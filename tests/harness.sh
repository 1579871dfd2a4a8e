#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
# Usage: harness.sh
# Shows that a guest's failures are noticed, with the scenarios in guest/faulty/,
# and that the checks which scenarios use can fail. harness/runs.sh has the rest.

. "$(dirname "$0")/../scripts/guest/common.sh"
. "$top/scripts/guest/qemu.sh"
. "$top/tests/report.sh"

dir=$top/build/harness
rm -rf "$dir"
mkdir -p "$dir"

boot()
{
	results=$dir/results LOGS=$dir RDMAXX_REUSE=0 RDMAXX_CPUS=1 "$top/tests/boot.sh" \
		stock/plain alone "$@" >>"$dir/output"
}

matches()
{
	local pattern

	for pattern in "${@:2}"; do
		grep -E "$pattern" "$dir/$1"
	done
}

# shows WHAT FILE PATTERN...
shows()
{
	step "harness: $1" matches "${@:2}"
}

notices()
{
	shows "notices $1" output "${@:2}"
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

# verdict COMMANDS: of a scenario, here on the host. Its only counter is "calls", 7.
verdict()
{
	(cd "$top" && bash -euo pipefail -c "
		. tests/guest/crowds.sh
		. tests/guest/9p.sh
		counters=$dir faulty_log=$dir/log
		$1
		echo passed") | grep -x passed || echo failed
}

tells_apart()
{
	[[ $(verdict "$1") == passed && $(verdict "$2") == failed ]]
}

# discerns WHAT RIGHT WRONG: a scenario passes with the one, and fails with the other.
discerns()
{
	step "harness: a check notices $1" tells_apart "$2" "$3"
}

echo 7 >"$dir/calls"
idle="counters=\$(mktemp -d -p $dir)
	for name in connections_{accepted,closed} {held,memory}_bytes; do
		echo 0 >\$counters/\$name
	done"
server='sleep 60 >/dev/null & daemon=$!'
# shellcheck disable=SC2016 # for the scenario
{
	discerns "a missing counter" "holds 'calls == 7'" "holds 'cals == 0' || true"
	discerns "a missing counter in a sum" 'check "$(counter calls) + 0 == 7"' \
		'check "$(counter cals) + 0 == 0"'
	discerns "a module that is not loaded" "$idle; nothing_is_held" nothing_is_held
	discerns "a command that succeeds" 'fails 1 false' 'fails 0 true'
	discerns "an error that a hang follows" \
		"fails refused timeout 60 sh -c 'echo refused >&2; exit 1'" \
		"fails refused timeout 0.5 sh -c 'echo refused >&2; exec sleep 60'"
	discerns "a missing log" "$server; touch \$faulty_log; stop_faulty" \
		"$server; rm \$faulty_log; stop_faulty"
	discerns "another error" "fails 'Is a directory' cat /" "fails 'Permission denied' cat /"
	discerns "that there is no nfsd thread" \
		'pgrep() { echo 1; }; grep() { [[ $2 == svc_recv ]]; }; threads_are_free' \
		'pgrep() { false; }; threads_are_free'
}

read_slowly
boot tests/guest/faulty/{skip,error,tidy,alarm,hang,crash,last}.sh
results=$dir/results summary >"$dir/summary" || true
notices "a job's last line" '^11200'
notices "a failed command" '^FAILED +error' '^ +\++ [0-9]+ false'
notices "a kernel warning" '^FAILED +alarm'
notices "a part that is skipped" '^skipped +a part of skip .*no reason'
notices "a hang" '^FAILED +hang.*hung for 5 s' 'last words'
notices "a panic" '^FAILED +crash.*the guest died: Kernel panic'
shows "a failure leaves nothing to the next" output '^ok +tidy'
shows "goes on after a hang and a panic" output '^ok +last'
shows "ends with what failed, and where" summary '^FAILED +error' '[0-9] echo the cause$' \
	'#### error.sh:[0-9]+ < error.sh:[0-9]+: status 1 from false' 'WARNING: on purpose' \
	'last words' 'Kernel panic' '^3 passed, 4 failed, 1 skipped$'
"$top/tests/harness/runs.sh"
