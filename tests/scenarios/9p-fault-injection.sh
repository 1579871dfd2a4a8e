# SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
# shellcheck shell=bash
# One guest, as server and client. Each of p9rdma's allocations, mappings and verbs
# fails in turn, from the start of a mount to its end, under each file system.
# runs-on: debug/siw
# soak-on: debug/mlx5

. tests/guest/9p.sh

errors=/sys/module/p9rdma/errors

modprobe p9rdma
serve_export --async
check "$(9p-fault-sweep p9rdma "${server:?}:$export_dir" sq=2 "$export_dir") >= 60"
check "$(9p-fault-sweep 9p "$server" "trans=rdma,aname=$export_dir,sq=2" "$export_dir") >= 60"
for cause in no_memory queue_pair dma_map post no_region; do
	check "$(<"$errors/$cause") > 0"
done
check "$(<$errors/bug) == 0 && $(<$errors/other) == 0"
check "$(counter reconnects) > 0 && $(counter mounts_failed) > 0"
for gauge in connected reconnecting requests_in_flight memory_bytes; do
	eventually 20 grep -qx 0 "$counters/$gauge"
done
stop_9p
