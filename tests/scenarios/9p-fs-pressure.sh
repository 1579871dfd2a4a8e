# SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
# shellcheck shell=bash
# 9p-pressure on our own file system. Then, beside the hog, a mapping is dirtied that is
# larger than the memory that is left, and each of its bytes reaches the server.
# soak-on: stock/mlx5-small stock-6.1/mlx5-small stock-7.3/mlx5-small

own_fs=yes
. tests/scenarios/9p-pressure.sh

# One that went on would leave fio no room for its own code.
start_hog 0
fio --name=mapped --filename=/mnt/mapped --ioengine=mmap --rw=randwrite --bs=64k \
	--size=96m --verify=crc32c --verify_fatal=1 --verify_state_save=0 --end_fsync=1 \
	--thread --minimal >/dev/null
stop_hog
check "$(counter rdma_read_bytes) + $(counter sent_bytes) >= 96 << 20"
check "$(counter connections_lost) == 0"
