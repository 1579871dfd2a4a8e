# SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
# shellcheck shell=bash
# One guest, as server and client. Every NFS version passes fio with verify.
# runs-on: stock/mlx5 stock/mlx5-bounce
# soak-on: debug/mlx5 debug/siw stock/rxe stock/mlx5-few-receives
# soak-on: arm64-4k/card arm64-64k/card clang/card debug/mlx5-no-dma-debug

. tests/guest/checks.sh

# Sizes are in bytes. fio's checksums need a header, so tiny blocks use a pattern.
cat >/tmp/jobs.fio <<'EOT'
[global]
directory=/mnt
ioengine=psync
rw=write
fallocate=none
verify=crc32c
verify_fatal=1
verify_state_save=0
unlink=1
thread
stonewall
direct=${DIRECT}

[one-byte]
bs=1
size=16
verify=pattern
verify_pattern=0xa5

[around-the-inline-threshold]
bsrange=3001-5003
bs_unaligned=1
size=64k

[unaligned]
bsrange=61-1048576
bs_unaligned=1
offset=1021
size=2m

[one-mebibyte]
bs=1m
size=2m

[sixteen-jobs]
rw=randwrite
bsrange=8k-64k
size=128k
numjobs=16
EOT

serve
for version in 3 4.0 4.1 4.2; do
	mount_nfs vers=$version
	for direct in 0 1; do
		read=$(counter rdma_read_bytes) written=$(counter rdma_write_bytes)
		DIRECT=$direct fio --minimal /tmp/jobs.fio >/dev/null
		check "$(counter rdma_read_bytes) - $read > 5 << 20"
		check "$(counter rdma_write_bytes) - $written > 5 << 20"
	done
	umount /mnt
done
check "$(counter remote_invalidations) > 0"
served_cleanly
