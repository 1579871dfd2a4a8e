# SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
# shellcheck shell=bash disable=SC2154 # the variables are the agent's
# Sourced by a guest's agent, for suites/hosts.sh: stands in for a real host.

# Prints its public half.
make_key()
{
	ssh-keygen -qN '' -t ed25519 -f "$work/key"
	cat "$work/key.pub"
}

# What a run must leave as it found it.
state()
{
	cat /proc/mounts /proc/sys/fs/leases-enable
	find /tmp /var/tmp -maxdepth 1
	grep -oE '^(svcrdma|p9rdma|9pnet_rdma) ' /proc/modules || true
	pgrep -lx 'nfsd|nfsdcld|rpcbind|rpc.mountd|p9rdmad|diod|bare-verbs' || true
	exportfs -s
}

save_state()
{
	state >"$work/state"
}

is_as_before()
{
	state | diff "$work/state" - >&2
}

# admit PUBLIC-KEY
admit()
{
	mkdir -p /run/sshd /root/.ssh /usr/local/bin
	echo "$1" >/root/.ssh/authorized_keys
	ln -s /rdmaxx/bin/p9rdmad /usr/local/bin/
	listener /usr/sbin/sshd -De -o UsePAM=no -o KexAlgorithms=curve25519-sha256 \
		-h /etc/ssh/ssh_host_ed25519_key
	save_state
}

# check_hosts CASES EVENT: the report must have each pattern that follows.
check_hosts()
{
	local pattern

	BENCH_SERVER=$server BENCH_CLIENT=$client BENCH_SCALE=1 BENCH_PROGRAMS=/rdmaxx/bin \
		BENCH_SSH="ssh -i $work/key -o StrictHostKeyChecking=accept-new" \
		CASES=$1 BENCH_EVENT=$2 ROUNDS=1 tests/bench/check-hosts.sh "$work/run" >&2
	for pattern in "${@:3}"; do
		grep -E "$pattern" "$work/run/report.txt" >&2
	done
}

# was_measured SUITE: on each of its four sides.
was_measured()
{
	jq -e '[.cases[0].metrics[] | .ours, .baseline, .tcp, .floor | .median > 0] |
		length == 8 and all' "$work/run/$1/results.json" >&2
}

# On both machines, and on each kind of mount.
jobs_were_measured()
{
	jq -e '.cases[0].metrics | [.round_trips, .milliseconds, .client_context_switches,
		.server_context_switches | .ours, .baseline, .loose | .median > 0] |
		length == 12 and all' "$work/run/jobs/results.json" >&2
}

# As a host in service has them.
start_services()
{
	serve_nfs_alone
	serve_9p_with p9rdmad
}

use_services()
{
	mount_nfs_alone "$1" 3
	load p9rdma
	mount_for_now "$work/9p" -t 9p "$server" -o trans=rdma
}

services_work()
{
	cmp "$work"/{nfs-3,9p}/0
}
