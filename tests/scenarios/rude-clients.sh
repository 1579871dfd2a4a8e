# SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
# shellcheck shell=bash
# One guest. Clients overrun their credits, take no replies, or answer no RDMA
# Reads, on more connections than nfsd has threads, beside a mount that behaves.
# They cannot do that on iWARP.
# runs-on: stock/mlx5
# soak-on: debug/mlx5

. tests/guest/crowds.sh

# rxe retries each stuck connection without pause, which the debug kernel feels.
nfsd_threads=$(sized 8 2) serve_a_crowd
rude=$(($(</proc/fs/nfsd/threads) + 1))
tune stall_timeout_ms 3600000
mount_nfs vers=3

# For as long as the I/O takes.
verify_io --direct=1 --bs=64k --size=256k &
rude-nfs-client overrun $rude file
while [[ $(jobs -rp) ]]; do
	rude-nfs-client overrun $rude file
done
wait $!
eventually 60 holds 'connections_accepted - connections_closed == 1'

# Four ask for all that their credits allow, which is more than the default cap.
truncate -s 1M "$export_dir/file"
check "$(</sys/module/svcrdma/parameters/max_held_kb) < 4 * 64 << 10"
umount /mnt # or it could still have its share
start_rude greedy 4
eventually 120 holds 'held_bytes > 128 << 20 && cap_waits > 0'
eventually 120 threads_are_free
mount_nfs vers=3
timeout 60 dd if=/mnt/file of=/dev/null iflag=direct bs=64k count=4
kill $!
fails 143 wait $!
eventually 60 holds 'connections_accepted - connections_closed == 1'

# Each connection has two calls of 256 KiB stuck, and the mount does not notice.
failed=$(counter connections_failed)
start_rude deaf $rude
deaf=$!
start_rude stall $rude
stalled=$!
eventually 60 holds "held_bytes >= 2 * $rude * 512 << 10"
eventually 60 threads_are_free
verify_io --direct=1 --bs=1m --size=1m
holds "connections_accepted - connections_closed == 2 * $rude + 1"

# With the cap used up by them, only calls that have chunks must wait.
remount_nfs vers=3 # or it could still have its share
tune max_held_kb $((rude * 512))
waits=$(counter cap_waits)
verify_io --direct=1 --bs=256k --size=256k &
eventually "$(sized 60 300)" holds "cap_waits > $waits"
eventually 60 threads_are_free
timeout 60 stat -f /mnt >/dev/null
holds "connections_failed == $failed"

# They wait until the stalled connections are closed.
tune stall_timeout_ms 4000
wait $!
wait "$deaf"
wait "$stalled"
logged "svcrdma: $server:[0-9]+: closing: the client has stalled"
umount /mnt
eventually 60 nothing_is_held
holds "connections_failed >= $failed + 2 * $rude"
