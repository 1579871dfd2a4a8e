# SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
# shellcheck shell=bash disable=SC2034,SC2154 # the variables are run.sh's
# Sourced by run.sh: the two machines as real hosts, reached by ssh as root. A
# third agent, the meter, counts on one of them.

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

start_machines()
{
	connect server "$server"
	connect client "$client"
	await server client
	[[ $counted != none ]] || return 0
	connect meter "${!counted}"
	await meter
	if [[ $(on meter choose_meter "$cost") == perf ]]; then
		about method "$cost of the whole $counted, from perf"
	else
		say "perf cannot count $cost on the $counted; using its busy CPU time"
		cost=cpu_ns
		about method "busy CPU time of the whole $counted, from /proc/stat"
	fi
}

# The client first, so that it unmounts while there is a server.
stop_machines()
{
	local agent pipe

	for agent in client meter server; do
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
	on meter start_meter
}

# stop_counting OPERATIONS
stop_counting()
{
	local reading total switches

	reading=$(on meter stop_meter)
	read -r total switches <<<"$reading"
	sample "$cost" "$total/$1"
	sample context_switches "$switches/$1"
}

collect()
{
	stop_machines
}
