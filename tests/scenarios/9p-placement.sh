# SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
# shellcheck shell=bash
# One guest, as server and client. What the extension moves, and when the server
# can reach it.
# runs-on: stock/mlx5 debug/siw stock/rxe debug/mlx5
# soak-on: arm64-4k/card arm64-64k/card clang/card debug/mlx5-no-dma-debug

. tests/guest/9p.sh

modprobe p9rdma
head -c 1048576 /dev/urandom >/tmp/data
serve_export
mount_ours msize=2000000 /mnt "$server6"
grep ' /mnt 9p .*,msize=1048600,trans=rdma,p9rdma_id=[0-9]* ' /proc/mounts

# 1 MiB in one message each way, from and to the caller's own pages.
dd if=/tmp/data of=/mnt/data bs=1M status=none
dd if=/mnt/data bs=1M count=1 status=none | cmp /tmp/data
check "$(counter requests_placed) == 2"
zero_copied '== 2 << 20'

# A buffer with gaps goes through stand-ins: writev(), then readv().
# shellcheck disable=SC2016 # for perl
perl -e 'open my $f, "+>", "/mnt/gaps" or die;
	my ($readv, $writev) = `uname -m` =~ /aarch64/ ? (65, 66) : (19, 20);
	my @out = map { chr(65 + $_) x 5001 } 0 .. 9;
	my @in = map { "?" x 10002 } 0 .. 4;
	syscall($writev, fileno $f, pack("(PQ)*", map { $_, 5001 } @out), 10) == 50010 or die;
	sysseek $f, 0, 0;
	my $vectors = join "", map { substr($_, 0, 1) = "."; pack "PQ", $_, 10002 } @in;
	syscall($readv, fileno $f, $vectors, 5) == 50010 or die;
	join("", @in) eq join("", @out) or die "wrong bytes"'
check "$(counter requests_placed) == 4"
zero_copied '== 2 << 20'

# The kernel's own buffers: a directory's, and an attribute's.
mkdir /mnt/directory
touch "$export_dir"/directory/{1..20}
check "$(find /mnt/directory -mindepth 1 | wc -l) == 20"
umount /mnt
stop_9p

# With and without the server's help, a key is dead once its caller has returned.
tolerate wrong-remote-keys
start_faulty extended
for invalidation in report keep-keys; do
	mount_faulty
	tell $invalidation
	dd if=/mnt/data bs=32k count=1 status=none | cmp -n 32768 /tmp/data
	lost=$(counter connections_lost)
	tell revisit
	eventually 20 fails 'Input/output error' stat -c %s /mnt/data
	check "$(counter connections_lost) == $lost + 1"
	umount /mnt
done
stop_faulty
