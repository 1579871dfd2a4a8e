# SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
# shellcheck shell=bash
# One guest, as server and client. Four connections make do with two Receives for
# each vector, and lose nothing by it. Then they have Receives of their own.
# runs-on: stock/mlx5
# soak-on: debug/mlx5

. tests/guest/crowds.sh

busy_mount()
{
	mount_nfs "vers=$1,nconnect=4"
	verify_io --direct=1 --bsrange=512-64k --size=256k --numjobs=12
	cat /sys/module/svcrdma/connections/*/shares_receives >/tmp/shares
	umount /mnt
	eventually 60 nothing_is_held
}

serve
tune max_shared_receives 2
refusals=$(card rnr_naks)
busy_mount 3
check "$(grep -cx 1 /tmp/shares) == 4"
busy_mount 4.2
fails 1 grep -vx 1 /tmp/shares
made=$(wc -l </tmp/shares) # 6.1's client makes one, as it has nconnect for TCP alone
holds "receive_shortages > 0 && connections_accepted == 4 + $made"
check "$(card rnr_naks) > $refusals"

tune max_shared_receives 0
busy_mount 3
check "$(grep -cx 0 /tmp/shares) == 4"
holds "shared_receives == 0 && connections_accepted == 8 + $made"
served_cleanly
