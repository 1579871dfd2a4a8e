# SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
# shellcheck shell=bash disable=SC2034,SC2154 # the variables are run.sh's
# Sourced by run.sh: the two machines as real hosts, reached by ssh as root. A
# host that is counted has a second agent, its meter.

server=${BENCH_SERVER:-} client=${BENCH_CLIENT:-} scale=${BENCH_SCALE:-500}
cost=${BENCH_EVENT:-instructions}
read -ra ssh <<<"${BENCH_SSH:-ssh}"

for address in "$server" "$client"; do
	[[ $address =~ ^([0-9]{1,3}\.){3}[0-9]{1,3}$ ]] ||
		die "BENCH_SERVER and BENCH_CLIENT must both be IPv4 addresses"
done
[[ $server != "$client" ]] || die "BENCH_SERVER and BENCH_CLIENT must differ"
[[ $scale =~ ^[1-9][0-9]*$ ]] || die "BENCH_SCALE must be a number, from 1 up"
[[ $cost =~ ^[a-z][a-z0-9_:-]*$ ]] || die "BENCH_EVENT must name one event of perf"

# connect AGENT ADDRESS: from a copy of its files, which goes when it ends.
connect()
{
	local login=("${ssh[@]}" -o BatchMode=yes -o ConnectTimeout=60 "root@$2") copy

	# shellcheck disable=SC2016 # for the host
	copy=$(tar -c scripts/guest/{nfs,card}.sh tests/guest/{checks,alarms}.sh "$pair" \
		-C "${BENCH_PROGRAMS:-build/peer}" file-operations bare-verbs nfs-crowd |
		"${login[@]}" 'd=$(mktemp -d /var/tmp/rdmaxx-bench.XXXXXX) &&
			tar -xmoC "$d" && echo "$d"') || die "cannot log in as root@$2"
	[[ $copy =~ ^/var/tmp/rdmaxx-bench\.[A-Za-z0-9]{6}$ ]] ||
		die "root@$2 answered '$copy', and not with a directory"
	open_agent "$1" "${login[@]}" "cd $copy && PATH=$copy:\$PATH $pair/agent.sh
		rm -r --one-file-system $copy"
}

# Both hosts count the same thing.
start_meters()
{
	local role

	for role in "${counted[@]}"; do
		connect "$role-meter" "${!role}"
		await "$role-meter"
		[[ $cost != cpu_ns && $(on "$role-meter" can_count "$cost") != yes ]] || continue
		say "perf cannot count $cost on the $role; using busy CPU time"
		cost=cpu_ns
	done
	if [[ $cost == cpu_ns ]]; then
		about method "busy CPU time of the whole $(counted_machines), from /proc/stat"
	else
		about method "$cost of the whole $(counted_machines), from perf"
	fi
}

start_machines()
{
	connect server "$server"
	connect client "$client"
	await server client
	((${#counted[@]} == 0)) || start_meters
}

# The client first, so that it unmounts while there is a server.
stop_machines()
{
	local agent pipe

	for agent in client {client,server}-meter server; do
		pipe=${to[$agent]:-}
		[[ $pipe ]] || continue
		exec {pipe}>&-
		unset "to[$agent]"
		timeout 120 cat <&"${from[$agent]}" >/dev/null ||
			say "the $agent has not finished undoing its set-up"
		grep -h '^could not undo' "$run/$agent.errors" >&2 || true
	done
	kill "${agents[@]}" 2>/dev/null || true
	agents=()
}

prepare_counting()
{
	:
}

start_counting()
{
	local role

	for role in "${counted[@]}"; do
		on "$role-meter" start_meter "$cost"
	done
}

# stop_counting OPERATIONS
stop_counting()
{
	local role prefix='' reading total switches

	for role in "${counted[@]}"; do
		((${#counted[@]} == 1)) || prefix=${role}_
		reading=$(on "$role-meter" stop_meter)
		read -r total switches <<<"$reading"
		sample "$prefix$cost" "$total/$1"
		sample "${prefix}context_switches" "$switches/$1"
	done
}

collect()
{
	stop_machines
}
