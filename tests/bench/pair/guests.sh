# SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
# shellcheck shell=bash disable=SC2034,SC2154 # the variables are run.sh's
# Sourced by run.sh: the two machines as guests, one under the counter.

. "$top/scripts/guest/qemu.sh"

server=192.0.2.1 client=192.0.2.2 scale=1 cost=instructions
# So that the kernel clears and copies as on a current server.
cpu_model=qemu64,+erms,+ssse3,+sse4.1,+sse4.2,+popcnt,+pclmulqdq

# boot ROLE. The counted guest's clock follows its instructions.
boot()
{
	mkdir "$scratch/$1"
	RDMAXX_KVM=0 RDMAXX_CPUS=${RDMAXX_CPUS:-1} tcg_threads=single tcg_cpu=$cpu_model \
		link_role=$1 link_socket=$scratch/link \
		prepare_guest "$target" "$scratch/$1" "$pair/agent.sh /dev/console"
	if [[ $1 == "$counted" ]]; then
		truncate -s 64M "$scratch/kallsyms"
		qemu+=(-icount shift=0 -drive "file=$scratch/kallsyms,format=raw,if=virtio"
			-plugin "build/bench/counter.so,out=$run/counts,profile=on,control=$scratch/counter")
	fi
	open_agent "$1" "${qemu[@]}" -serial "file:$run/$1.console" -serial stdio
}

# A hard mount would wait for its dead server until time ran out.
end_both_on_panic()
{
	until grep -s -B 60 'Kernel panic' "$run"/*.console >&2; do
		sleep 2
	done
	kill "${agents[@]}" 2>/dev/null || true
}

start_machines()
{
	scratch=$(mktemp -d) # not under build/: a socket's path has 107 bytes at most
	mkfifo "$scratch"/counter.{in,out}
	exec {to_counter}<>"$scratch/counter.in" {from_counter}<>"$scratch/counter.out"
	boot server
	until [[ -S $scratch/link ]]; do
		kill -0 "${agents[0]}" || die "QEMU failed: $(<"$run/server.errors")"
		sleep 0.1
	done
	boot client
	end_both_on_panic &
	agents+=($!)
	await server client
	ask server join_link server
	ask client join_link client
	await server client
}

stop_machines()
{
	kill "${agents[@]}" 2>/dev/null || true
	wait
	agents=()
	rm -rf "${scratch:-}"
}

await_counter()
{
	read -r -t 120 -u "$from_counter" || die "the counter does not answer"
}

# Once every module is loaded.
prepare_counting()
{
	[[ ! -e $run/symbols ]] || return 0
	about method "instructions of the whole $counted guest, counted by QEMU"
	on "$counted" save_symbols
	tr -d '\0' <"$scratch/kallsyms" | grep ' [tTwW] ' | LC_ALL=C sort >"$run/symbols"
	echo arm >&"$to_counter"
	on "$counted" run_new_code
	await_counter
}

# A client's program marks its own region.
start_counting()
{
	[[ $counted == client ]] || { echo start >&"$to_counter" && await_counter; }
}

# stop_counting OPERATIONS
stop_counting()
{
	[[ $counted == client ]] || { echo stop >&"$to_counter" && await_counter; }
	fields "$name" "$side" "$1" >>"$run/regions"
}

collect()
{
	on_both kernel_is_quiet
	stop_machines
}
