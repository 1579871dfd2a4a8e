# SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
# shellcheck shell=bash disable=SC2016 # perl expands its own
# One guest. 1,000 mounts of our own file system import one Python package, while
# another changes it. None may see a module that is older than one which was finished.
# soak-on: stock/mlx5

. tests/guest/9p.sh

modprobe p9rdma
serve_9p --export "$export_dir" --allow "$server" --no-root-squash --insecure
mkdir -p /run/mounts/{1..1000}
perl -e 'my @s = ($ARGV[0], "p9rdma");
	syscall 165, $s[0], my $at = "/run/mounts/$_", $s[1], 0, 0 and die "$_: $!"
		for 1 .. 1000' "$server:$export_dir"
mount_fs /mnt
check "$(counter connected) == 1001"
python3 -B tests/guest/importers.py /mnt /run/mounts/{1..1000}
check "$(counter recalls) > 3000 && $(counter cache_hits) > 10000"
check "$(counter connections_lost) == 0"
perl -e 'syscall 166, my $at = "/run/mounts/$_", 0 and die for 1 .. 1000'
umount /mnt
stop_9p
