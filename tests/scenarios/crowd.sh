# SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
# shellcheck shell=bash
# One guest. 256 connections at once are each served, and so is a mount. Then
# memory is as it was. The debug kernel gets fewer, but more than the 64 that
# nfsd keeps without a file handle.
# runs-on: stock/mlx5
# soak-on: debug/mlx5 debug/siw

. tests/guest/crowds.sh

size=$(sized 256 72)
serve_a_crowd
echo 16 >/proc/fs/nfsd/threads # 6.1 allows about 20 connections for each
mount_nfs vers=3
verify_io --direct=1 --bs=64k --size=256k
umount /mnt
note_baseline

# Debian 12's libsiw fails with many connections in one process.
part=$(sized "$size" 12)
crowds=()
for _ in $(seq $((size / part))); do
	start_rude crowd "$part"
	crowds+=($!)
done
eventually 60 holds "connections_accepted - connections_closed == $size"
# So both measures would show what was not given back.
holds "memory_bytes > $size * 4096"
[[ -e $kmemleak ]] || check "$(kernel_kb) - $baseline_kb > $size * 64"
if [[ $fabric == siw ]]; then
	holds "shared_receives == 0 && memory_bytes > $size * 64 * 4096"
else
	holds "shared_receives > $size && memory_bytes < $size * 8 * 4096"
fi
mount_nfs vers=3
verify_io --direct=1 --bs=64k --size=256k
umount /mnt
served_cleanly

dismiss_crowd
for pid in "${crowds[@]}"; do
	wait "$pid"
done
returns_to_baseline
