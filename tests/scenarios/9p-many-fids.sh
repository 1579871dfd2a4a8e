# SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
# shellcheck shell=bash
# One guest. After a crash, a mount with 100,000 fids restores only those it uses.
# p9rdmad allows that many only on a machine with 3 GiB.
# soak-on: stock/card-large
# limit: 2400

. tests/guest/resume.sh

modprobe p9rdma
mkdir "$export_dir/many"
perl -e 'open F, ">", "$ARGV[0]/$_" or die for 1 .. 100000' "$export_dir/many"
echo text >"$export_dir/many/50000"
start_service
# A cached name keeps its fid.
mount_ours cache=loose
perl -e 'stat "/mnt/many/$_" or die for 1 .. 100000'
check "$(counter requests) >= 2 * 100000"
for fault in restart crash; do
	$fault
	start=$(now_ms)
	touch "/mnt/many/$fault"
	echo "After a $fault, the first change took $(($(now_ms) - start)) ms."
done
grep text /mnt/many/50000
check "$(counter fids_restored) > 0 && $(counter fids_restored) < 10"
umount /mnt
stop_service
