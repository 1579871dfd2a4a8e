# SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
# shellcheck shell=bash
# One guest, as server and client. A client is killed, and its mount forced off,
# with transfers under way. What it had been told was written is there.
# runs-on: stock/mlx5
# soak-on: debug/mlx5 debug/siw stock/mlx5-few-receives

. tests/guest/crowds.sh

head -c 8M /dev/urandom >/tmp/data
serve

# kill_during COUNTER COMMAND...: once the command has moved some data.
kill_during()
{
	local before
	before=$(counter "$1")

	setsid bash -c "while :; do ${*:2}; done" &
	eventually 100 holds "$1 > $before + (1 << 20)"
	kill -KILL -- -$!
	wait $! || true
	eventually 60 umount -f /mnt
	eventually 60 nothing_is_held
}

mount_nfs vers=3
dd if=/tmp/data of=/mnt/file oflag=direct bs=1M count=2 status=none
kill_during rdma_read_bytes \
	dd if=/tmp/data of=/mnt/file oflag=direct conv=notrunc bs=2M seek=1 skip=1
cmp -n "$(stat -c %s "$export_dir/file")" /tmp/data "$export_dir/file"
check "$(stat -c %s "$export_dir/file") >= 2 << 20"

mount_nfs vers=3
kill_during rdma_write_bytes dd if=/mnt/file of=/dev/null iflag=direct bs=2M

mount_nfs vers=3
verify_io --direct=1 --bs=256k --size=512k
