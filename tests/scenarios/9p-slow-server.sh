# SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
# shellcheck shell=bash
# One guest. A server that is stopped for longer than a silent link is allowed
# is not dropped.
# soak-on: stock/mlx5 debug/siw

. tests/guest/9p.sh

modprobe p9rdma
head -c 300000 /dev/urandom >"$export_dir/data"
start_faulty legacy
mount_faulty
legacy=$daemon
serve_export --port 5641
mount_ours port=5641 /run/extended
paused=$(server_process)

kill -STOP "$legacy" "$paused"
cmp "$export_dir/data" /mnt/data &
first=$!
cmp "$export_dir/data" /run/extended/data &
sleep 70
kill -CONT "$legacy" "$paused"
wait $first
wait $!
check "$(counter probes) > 10 && $(counter connections_lost) == 0"
