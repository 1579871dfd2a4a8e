# SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
# shellcheck shell=bash disable=SC2154 # the variables are run.sh's
# Sourced by run.sh: the two machines as guests, one under the counter.

. "$top/scripts/guest/qemu.sh"

guests=()

# boot ROLE: with its agent on the pipes $run/ROLE.in and $run/ROLE.out.
boot()
{
	local plugin=build/bench/counter.so,out=$run/counts,profile=on

	mkdir "$run/$1"
	RDMAXX_KVM=0 RDMAXX_CPUS=${RDMAXX_CPUS:-1} tcg_threads=single prepare_guest \
		"${target%/*}/modern" "$run/$1" 'tests/bench/pair/agent.sh /dev/console'
	link_guest "$1" "$sockets/link"
	if [[ $1 == "$counted" ]]; then
		[[ $1 == client ]] || plugin+=,control=$run/counter
		truncate -s 64M "$run/kallsyms"
		qemu+=(-icount shift=0 -plugin "$plugin"
			-drive "file=$run/kallsyms,format=raw,if=virtio")
	fi
	"${qemu[@]}" -serial "file:$run/$1.log" -serial stdio \
		<"$run/$1.in" >"$run/$1.out" 2>"$run/$1.qemu.log" &
	guests+=($!)
}

start_machines()
{
	sockets=$(mktemp -d) # not under build/: their paths are limited to 107 bytes
	open_pipes counter
	boot server
	open_agent server
	until [[ -S $sockets/link ]]; do
		kill -0 "${guests[0]}"
		sleep 0.1
	done
	boot client
	open_agent client
	await server client
	ask server join_link "${target#*/}" 1
	ask client join_link "${target#*/}" 2
	await server client
}

stop_machines()
{
	kill "${guests[@]}" 2>/dev/null || true
	wait
	rm -rf "$sockets" "$run"/{server,client}
}

# counting start|stop. A client's program marks its own region.
counting()
{
	[[ $counted == server ]] || return 0
	echo "$1" >&"${to[counter]}"
	read -r -t 60 -u "${from[counter]}"
}

# Adds what was counted to the samples.
collect()
{
	ask "$counted" save_symbols
	await "$counted"
	on server kernel_is_quiet
	on client kernel_is_quiet
	stop_machines
	tr -d '\0' <"$run/kallsyms" | grep ' [tTwW] ' | LC_ALL=C sort >"$run/symbols"
	rm "$run/kallsyms"
	awk -v profile="$run/functions" -f tests/bench/pair/counts.awk \
		"$run"/{symbols,regions,counts} >>"$run/samples"
}
