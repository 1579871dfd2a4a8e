# SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
# shellcheck shell=bash disable=SC2034,SC2154 # the variables are run.sh's
# Sourced by run.sh: the two machines as guests, under the counter.

. "$top/scripts/guest/qemu.sh"

server=192.0.2.1 client=192.0.2.2 scale=1 cost=instructions scratch_disk=/dev/vdd
# So that the kernel clears and copies as on a current server.
cpu_model=qemu64,+erms,+ssse3,+sse4.1,+sse4.2,+popcnt,+pclmulqdq

# Counts by function are slow to write and to read, and a whole job runs many.
profile=on
((${#counted[@]} < 2)) || [[ ${PROFILE:-0} != 0 ]] || profile=off
declare -A to_counter from_counter

# boot ROLE. A counted guest's clock follows its instructions.
boot()
{
	local own=$scratch/$1 in out

	mkdir "$own"
	[[ $suite != jobs ]] || local guest_memory=4G # for its trees
	RDMAXX_KVM=0 RDMAXX_CPUS=${RDMAXX_CPUS:-1} tcg_threads=single tcg_cpu=$cpu_model \
		link_role=$1 link_socket=$scratch/link \
		prepare_guest "$target" "$own" "$pair/agent.sh /dev/console"
	if [[ ${counted[*]} == *$1* ]]; then
		mkfifo "$own"/counter.{in,out}
		exec {in}<>"$own/counter.in" {out}<>"$own/counter.out"
		to_counter[$1]=$in from_counter[$1]=$out
		truncate -s 64M "$own/kallsyms"
		qemu+=(-icount shift=0 -drive "file=$own/kallsyms,format=raw,if=virtio" -plugin
			"build/bench/counter.so,out=$run/$1.counts,profile=$profile,control=$own/counter")
		truncate -s 8G "$own/disk"
		qemu+=(-drive "file=$own/disk,format=raw,if=virtio,cache=unsafe")
	fi
	open_agent "$1" "${qemu[@]}" -serial "file:$run/$1.console" -serial stdio
}

# With -icount, QEMU may miss that its guest has gone idle, and so stop its clock until
# some input comes. It takes this signal as no more than a reason to look again.
keep_clocks_going()
{
	while kill -ALRM "${agents[@]}" 2>/dev/null; do
		sleep 0.2
	done
}

start_machines()
{
	scratch=$(mktemp -d) # not under build/: a socket's path has 107 bytes at most
	boot server
	until [[ -S $scratch/link ]]; do
		kill -0 "${agents[server]}" || die "QEMU failed: $(<"$run/server.errors")"
		sleep 0.1
	done
	boot client
	end_agents_together &
	watcher=$!
	await server client
	keep_clocks_going &
	waker=$!
	ask server join_link server
	ask client join_link client
	await server client
}

stop_machines()
{
	local role

	kill ${watcher:+"$watcher"} ${waker:+"$waker"} "${agents[@]}" 2>/dev/null || true
	for role in "${!agents[@]}"; do
		wait "${agents[$role]}" || say "the $role's QEMU ended with status $?"
	done
	agents=() watcher='' waker=''
	rm -rf "${scratch:-}"
}

# await_counter ROLE
await_counter()
{
	local tries

	for ((tries = 120; tries; tries--)); do
		! read -r -t 1 -u "${from_counter[$1]}" || return 0
		kill -0 "${agents[$1]}" 2>/dev/null || break
	done
	die "the $1's counter does not answer"
}

# tell_counter ROLE ORDER...
tell_counter()
{
	echo "${*:2}" >&"${to_counter[$1]}"
	await_counter "$1"
}

# bound_timer ROLE ORDER FUNCTION
bound_timer()
{
	local line

	line=$(grep -m1 " $3\$" "$run/$1.symbols") || die "the $1's kernel has no $3()"
	tell_counter "$1" "$2" "${line%% *}"
}

# arm_counter ROLE. A busy host makes a guest wait longer, through more ticks. The
# counter follows them on one CPU only, and as far as any interrupt that nests.
arm_counter()
{
	tr -d '\0' <"$scratch/$1/kallsyms" | grep ' [tTwW] ' | LC_ALL=C sort >"$run/$1.symbols"
	if [[ $(on "$1" nproc --all) == 1 ]]; then
		bound_timer "$1" timer sysvec_apic_timer_interrupt
		bound_timer "$1" not-timer irqentry_exit
		bound_timer "$1" not-timer common_interrupt
		less=' less timer interrupts,'
	fi
	echo arm >&"${to_counter[$1]}"
	on "$1" run_new_code
	await_counter "$1"
}

# Once every module is loaded.
prepare_counting()
{
	local role less=

	[[ ! -e $run/${counted[0]}.symbols ]] || return 0
	for role in "${counted[@]}"; do
		ask "$role" save_symbols
	done
	await "${counted[@]}"
	for role in "${counted[@]}"; do
		arm_counter "$role"
	done
	about method "instructions of the whole $(counted_machines),$less counted by QEMU"
}

# mark start|stop. Where only the client is counted, its program does this.
mark()
{
	local role

	[[ ${counted[*]} != client ]] || return 0
	for role in "${counted[@]}"; do
		tell_counter "$role" "$1"
	done
}

start_counting()
{
	mark start
}

# stop_counting OPERATIONS
stop_counting()
{
	mark stop
	fields "$name" "$side" "$1" >>"$run/regions"
}

collect()
{
	on_both kernel_is_quiet
	stop_machines
}
