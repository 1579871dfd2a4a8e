#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
# Usage: boot.sh TARGET alone|pair SCENARIO-FILE...
# Runs scenarios in one guest, or in a server and a client, and reports each. After a
# failure it boots again, so that the rest meet nothing of what that left behind.
# $LIMIT_S is how long a scenario may take, unless it has a "limit:" of its own.
# With $SOAK, they take their time.

. "$(dirname "$0")/../scripts/guest/common.sh"
. "$top/scripts/guest/qemu.sh"
. "$top/tests/parts.sh"
. "$top/tests/soak.sh"
cd "$top"

target=$1 roles=(alone) files=("${@:3}")
[[ $2 == alone ]] || roles=(server client)
boot_limit_s=300
parts=$(parts_of "$3")
declare -A dirs keys pids orders
scratch=$(mktemp -d) # not under build/: a socket's path is limited to 107 bytes

# For pack_payload. Leaves what the scenarios get, and adds that to each one's inputs.
trim_payload()
(
	cd "$1"
	for file in "${files[@]}"; do
		given_to "$file" >"$scratch/given"
		mapfile -t given <"$scratch/given"
		digest "${given[@]}" >>"$scratch/${file##*/}.inputs"
		cat "$scratch/given"
	done >"$scratch/needed"
	find . ! -type d -printf '%P\n' | grep -vxFf "$scratch/needed" | xargs -rd '\n' rm
)

# QEMU's command line without the checkout's path, and the files that it names.
describe_machine()
{
	local word

	for word in "${qemu[@]//"$scratch"/}"; do
		word=${word//"${dirs[$1]}"/}
		echo "${word//"$top/build/"/}"
		word=${word#*=}
		case $word in
		"$cache"/*/kernel | "$cache"/*/disk,*) entries "${word%/*}" ;;
		"$top"/build/*) digest "${word#"$top"/}" ;;
		esac
	done
}

# prepare ROLE: its command line is then in $scratch/ROLE.
prepare()
{
	local label=$target-$parts

	[[ $1 == alone ]] || label+=-$1
	dirs[$1]=${LOGS:-$top/build/guests}/${label//[\/ ]/-}
	rm -rf "${dirs[$1]}"
	mkdir -p "${dirs[$1]}"
	# QEMU 7.2's cmpxchg16b can corrupt the flags, and so crash the guest's kernel.
	# With programs at fixed addresses, it translates each only once.
	tcg_cpu=qemu64,-cx16 kernel_options=norandmaps link_role=$1 \
		link_socket=$scratch/link prepare_guest "$(target_of "$target" "$1")" \
		"${dirs[$1]}" "tests/guest/run.sh ${SOAK:+--soak} $1"
	printf '%s\0' "${qemu[@]}" >"$scratch/$1"
	describe_machine "$1" >>"$scratch/machines"
}

inputs_of()
{
	echo "$target $1"
	cat "$scratch/machines" "$scratch/${1##*/}.inputs" tests/boot.sh
}

# What each guest says comes to $events after its role, and "gone" is its last word.
start_guests()
{
	local role dir fd

	rm -f "$scratch"/{events,link,*.orders}
	mkfifo "$scratch/events"
	exec {events}<>"$scratch/events"
	for role in "${roles[@]}"; do
		dir=${dirs[$role]}
		: >"$dir/new.log"
		mv --backup=numbered "$dir"/{new,console}.log
		mkfifo "$scratch/$role.orders"
		exec {fd}<>"$scratch/$role.orders"
		orders[$role]=$fd
		mapfile -d '' qemu <"$scratch/$role"
		"${qemu[@]}" -serial "file:$dir/console.log" -serial stdio <&"$fd" \
			2>"$dir/qemu.log" > >(
				{ sed -u "s/\r\$//; s/^/$role /"; echo "$role gone"; } >&"$events"
			) &
		pids[$role]=$!
		while [[ $role == server && ! -S $scratch/link ]] && kill -0 $! 2>/dev/null; do
			sleep 0.2
		done
	done
}

stop_guests()
{
	local role fd

	crashed=
	for role in "${!pids[@]}"; do
		kill "${pids[$role]}" 2>/dev/null || true
		wait "${pids[$role]}" || (($? != 128 + $(kill -l SEGV))) || crashed=yes
		fd=${orders[$role]}
		exec {fd}>&-
	done
	pids=()
}

# await STEP SECONDS: until every guest has passed it, so that a pair starts the next
# together. Otherwise sets culprit to a role, and why unless the guest can go on.
await()
{
	local deadline=$((SECONDS + $2)) waiting=" ${roles[*]}" word rest

	: >"$scratch/results"
	while [[ $waiting ]]; do
		read -r -u "$events" -t $((deadline > SECONDS ? deadline - SECONDS : 1)) \
			culprit word rest || word=hung
		case $word in
		ok) waiting=${waiting/ $culprit/} ;;
		skipped) results=$scratch/results report skipped "a part of $1 on $target" "$rest" ;;
		kmemleak) finds_leaks=yes ;;
		FAILED) why=; return 1 ;;
		gone) why="the guest died"; return 1 ;;
		hung) why="hung for $2 s" culprit=${waiting##* }; return 1 ;;
		esac
	done
}

# transcript ROLE STEP
transcript()
{
	local console=${dirs[$1]}/console.log

	tr -d '\r' <"$console" >"$scratch/console"
	if grep -aqx "######## $2" "$scratch/console"; then
		sed "/^######## $2\$/,\$!d" "$scratch/console"
	else
		cat "$scratch/console"
	fi
	grep -vE 'terminating on signal|has no peer|card: tolerated' "${dirs[$1]}/qemu.log" || true
}

# blame STEP: once await has failed.
blame()
{
	local log=${dirs[$culprit]}/$1.log role alarm label=$target

	[[ $culprit == alone ]] || label+=/$culprit
	transcript "$culprit" "$1" >"$log"
	alarm=$(grep -av "^+" "$log" | grep -aoEm1 "($alarms|Kernel panic)[[:print:]]*" || true)
	[[ ! $why ]] || echo "#### $why" >>"$log"
	for role in "${roles[@]}"; do
		[[ $role == "$culprit" ]] ||
			echo "#### meanwhile, the $role: $(transcript "$role" "$1" | tail -n 1)" >>"$log"
	done
	report_failure "$1 on $label" "$log" "$why${why:+${alarm:+: }}$alarm"
}

# attempt STEP ORDER SECONDS
attempt()
{
	local fd start=$SECONDS status=0

	for fd in "${orders[@]}"; do
		echo "$2" >&"$fd"
	done
	await "$1" "$3" || status=1
	((status)) || results=$scratch/results report ok "$1 on $target" "$((SECONDS - start)) s"
	cat "$scratch/results" >>"$results"
	return $status
}

# settle FILE: it has passed, and leaked nothing.
settle()
{
	keep "${keys[$1]}" "$scratch/${1##*/}.results"
	soaked "$(basename "$1" .sh)@$target" "$scratch/${1##*/}.results"
}

# Runs what is in queue, until one fails.
run_some()
{
	local file name limit_s unsettled=() usable=yes

	while ((${#queue[@]})) && ! time_is_up; do
		file=${queue[0]} queue=("${queue[@]:1}")
		name=$(basename "$file" .sh)
		limit_s=$(sed -n 's/^# limit: //p' "$file")
		forget "${keys[$file]}"
		if ! attempt "$name" "$file" "${limit_s:-${LIMIT_S:-600}}"; then
			blame "$name"
			[[ $culprit == alone && ! $why ]] || usable=
			break
		fi
		cp "$scratch/results" "$scratch/${file##*/}.results"
		if [[ $finds_leaks ]]; then unsettled+=("$file"); else settle "$file"; fi
	done
	((${#unsettled[@]})) || return 0
	if [[ ! $usable ]]; then
		report skipped "kmemleak on $target" "no guest"
	elif attempt kmemleak kmemleak 600; then
		for file in "${unsettled[@]}"; do settle "$file"; done
	else
		blame kmemleak
	fi
}

boot()
{
	local start=$SECONDS

	finds_leaks=
	start_guests
	await boot $boot_limit_s || return
	say "Booted $target for $parts in $((SECONDS - start)) s"
}

# QEMU 7.2 can crash if one CPU changes the memory map while another runs, as when
# a booting kernel enables the IOMMU. Nothing has been tested by then.
boot_or_retry()
{
	! boot || return 0
	stop_guests
	[[ $crashed ]] || return 1
	say "QEMU crashed while booting $target; trying once more"
	boot
}

trap 'stop_guests; rm -rf "$scratch" "${dirs[@]/%//payload.tar}"' EXIT
for role in "${roles[@]}"; do
	prepare "$role"
done
queue=()
for file in "${files[@]}"; do
	keys[$file]=$(key_of inputs_of "$file")
	if is_kept "${keys[$file]}"; then
		recall "${keys[$file]}"
		soaked "$(basename "$file" .sh)@$target" "$kept/${keys[$file]}/results"
	else
		queue+=("$file")
	fi
done
while ((${#queue[@]})) && ! time_is_up; do
	if ! boot_or_retry; then
		blame boot
		for file in "${queue[@]}"; do
			report skipped "$(basename "$file" .sh) on $target" "no guest"
		done
		break
	fi
	run_some
	stop_guests
done
