#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
# Usage: boot.sh KERNEL/MACHINE alone|server|client SCENARIO-FILE...
# Runs scenarios in one guest and reports each. A server and its client meet on
# the socket $LINK. $LIMIT_S is how long a scenario may take, unless it has a
# "limit:" of its own. With $SOAK, they take their time.

. "$(dirname "$0")/../scripts/guest/common.sh"
. "$top/scripts/guest/qemu.sh"
. "$top/tests/guest/alarms.sh"
. "$top/tests/report.sh"

target=$1 role=$2
shift 2
boot_limit_s=300
label=$target
[[ $role == alone ]] || label+=/$role
run=${LOGS:-$top/build/guests}/${label//\//-}
console=$run/console.log

show_console()
{
	echo "---- the end of $1 in $console"
	tr -d '\r' <"$console" | sed "/^######## $1\$/,\$!d" |
		awk '/^######## / && NR > 1 { exit } { print }' >"$run/part.log"
	[[ -s $run/part.log ]] || cp "$console" "$run/part.log"
	tail -n 120 "$run/part.log" | c++filt
	echo "----"
}

stop_guest()
{
	kill "$pid" 2>/dev/null || true
	wait "$pid" || qemu_status=$?
}

rm -rf "$run"
mkdir -p "$run"
# QEMU 7.2's cmpxchg16b can corrupt the flags, and so crash the guest's kernel.
# With programs at fixed addresses, it translates each only once.
tcg_cpu=qemu64,-cx16 kernel_options=norandmaps link_role=$role link_socket=${LINK:-} \
	prepare_guest "$(target_of "$target" "$role")" "$run" \
	"tests/guest/run.sh ${SOAK:+--soak} $role $*"
mkfifo "$run/job"
touch "$console"
"${qemu[@]}" -serial "file:$console" -serial stdio </dev/null >"$run/job" \
	2>"$run/qemu.log" &
pid=$!
trap stop_guest EXIT

step=boot started=$SECONDS
while :; do
	limit_s=$(sed -n 's/^# limit: //p' "${1:-/dev/null}")
	: "${limit_s:=${LIMIT_S:-600}}"
	[[ $step != boot ]] || limit_s=$boot_limit_s
	read -r -t "$limit_s" word name || {
		(($? > 128)) && why="hung for $limit_s s" || why="the guest died"
		break
	}
	name=${name%$'\r'}
	case ${word%$'\r'} in
	start) step=$name started=$SECONDS ;;
	skipped) report skipped "a part of $step on $label" "$name" ;;
	ok | FAILED)
		[[ $word == ok ]] || show_console "$name"
		[[ $word/$name == ok/boot ]] ||
			report "$word" "$name on $label" "$((SECONDS - started)) s"
		[[ $name != "$(basename "${1:-}" .sh)" ]] || shift
		;;
	end) exit 0 ;;
	esac
done <"$run/job"

stop_guest
# QEMU 7.2 can crash if one CPU changes the memory map while another runs, as when
# a booting kernel enables the IOMMU. Nothing has been tested by then.
if [[ $step == boot && $role == alone && -z ${SECOND_BOOT:-} ]] &&
	((${qemu_status:-0} == 128 + $(kill -l SEGV))); then
	say "QEMU crashed while booting $label; trying once more"
	SECOND_BOOT=1 exec "$0" "$target" "$role" "$@"
fi
show_console "$step"
grep -vE 'terminating on signal|has no peer|card: tolerated' "$run/qemu.log" || true
alarm=$(grep -aoEm1 "($alarms|Kernel panic)[[:print:]]*" "$console" || true)
report FAILED "$step on $label" "$why${alarm:+: $alarm}"
for file; do
	name=$(basename "$file" .sh)
	[[ $name == "$step" ]] || report skipped "$name on $label" "no guest"
done
