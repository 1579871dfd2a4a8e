# SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
# shellcheck shell=bash disable=SC2016 # perl expands its own
# One guest. p9rdmad serves 1,000 mounts at once, and idle ones cost it no thread.
# There are too few privileged ports for them all.
# soak-on: stock/mlx5 stock-7.3/mlx5

. tests/guest/9p.sh

modprobe -a p9rdma 9p
serve_9p --export "$export_dir" --allow "$server" --no-root-squash --insecure
process=/proc/$(server_process)

mkdir -p /run/mounts/{1..1000}
perl -e 'my @s = ($ARGV[0], "9p", "trans=rdma");
	syscall 165, $s[0], my $at = "/run/mounts/$_", $s[1], 0, $s[2] and die "$_: $!"
		for 1 .. 1000' "$server"
check "$(counter connected) == 1000"

# 50 processes each write through 20 mounts, and read back through 20 others.
perl -e 'for my $first (1 .. 50) {
		next if fork;
		for (my $n = $first; $n <= 1000; $n += 50) {
			my ($data, $other) = ("$n\n" x 3000, $n % 1000 + 1);
			open F, ">", "/run/mounts/$n/$n" and print F $data and close F or die;
			open F, "/run/mounts/$other/$n" and join("", <F>) eq $data or die;
		}
		exit;
	}
	$? and die while wait > 0'
check "$(find "$export_dir" -type f | wc -l) == 1000 && $(counter connections_lost) == 0"

# All come back from a crash at once.
kill -KILL "$(server_process)"
eventually 300 sh -c '[ $(cat "$1") = 1000 ]' - "$counters/reconnects"
perl -e '-s "/run/mounts/$_/1" == 6000 or die "$_: $!" for 1 .. 1000'
check "$(counter reconnects) == 1000 && $(counter connections_lost) == 0"
process=/proc/$(server_process)

# The listener, the leases, the exports, the nodes, the locks' watches and rdmaxx-stat have
# one each. Three are kept free, and each of those may have a second for a user's credentials.
few_threads()
{
	local threads=("$process"/task/*)

	((${#threads[@]} <= 12))
}
eventually 120 few_threads
check "$(pgrep -c p9rdmad) == 3"
grep -E '^(Vm(RSS|Pin)|Threads)' "$process/status"
check "$(awk '$1 == "VmRSS:" { print $2 }' "$process/status") < 1000 * 640"

perl -e 'syscall 166, my $at = "/run/mounts/$_", 0 and die for 1 .. 1000'
eventually 60 grep -qE '^VmPin:\s+0 ' "$process/status"
stop_9p
