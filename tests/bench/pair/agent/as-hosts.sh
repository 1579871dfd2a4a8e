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
	state >"$work/state"
}

# run_suite SUITE
run_suite()
{
	rm -rf "$work/run"
	mkdir "$work/run"
	BENCH_SERVER=$server BENCH_CLIENT=$client BENCH_SCALE=1 BENCH_PROGRAMS=/rdmaxx/bin \
		BENCH_SSH="ssh -i $work/key -o StrictHostKeyChecking=accept-new" \
		tests/bench/pair/run.sh "$1" hosts "$work/run" 1 </dev/null
}

# drive SUITE CASES EVENT METHOD: whether or not it meets its target.
drive()
{
	CASES=$2 BENCH_EVENT=$3 run_suite "$1"
	python3 tests/bench/report table "$work/run" >&2 || (($? == 2))
	jq -e --arg method "$4" '(.about.method | contains($method)) and
		([.cases[0].metrics[] | .ours, .baseline, .tcp, .floor | .median > 0] |
			length == 8 and all)' "$work/run/results.json" >&2
}

# is_refused SUITE MESSAGE
is_refused()
{
	fails "$2" run_suite "$1"
}
