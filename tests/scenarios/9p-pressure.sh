# SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
# shellcheck shell=bash
# One small guest, as server and client. Beside a memory hog, with p9rdmad paused,
# 24 direct readers are killed. The mount goes on.
# soak-on: stock/mlx5-small stock-7.3/mlx5-small

. tests/guest/9p.sh
. tests/guest/pressure.sh

modprobe p9rdma
head -c 1M /dev/urandom >"$export_dir/file"
serve_export
mount_ours msize=1048600
paused=$(server_process)

readers=()
for _ in {1..24}; do
	# shellcheck disable=SC2016 # for perl
	perl -MFcntl=O_DIRECT -e 'sysopen $f, "/mnt/file", O_DIRECT or die;
		$buffer = "x" x (1 << 20); kill STOP => $$; sysread $f, $buffer, 1 << 20' &
	readers+=($!)
done
for pid in "${readers[@]}"; do
	eventually 60 grep -q stopped "/proc/$pid/status"
done
stop_process "$paused"
trap 'kill -CONT "$paused"; touch /tmp/sated' EXIT
sleep 1 # for a clunk that was put off. That, or a lease's renewal, is now in flight.
all=$(($(counter requests_in_flight) + 24))
kill -CONT "${readers[@]}"
eventually 60 grep -qx $all "$counters/requests_in_flight"

start_hog
kill -KILL "${readers[@]}"
all_fail_within 20 "${readers[@]}"
sleep 5
check "$(counter connections_lost) == 0"
stop_hog
kill -CONT "$paused"
cmp "$export_dir/file" /mnt/file
check "$(counter connections_lost) == 0 && $(counter requests_abandoned) >= 24"
