# SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
# shellcheck shell=bash
# One guest, with two mounts of our own file system. Random operations by eight
# processes of four users give what they give on a local disk. Several runs go at once.
# runs-on: stock/mlx5 debug/siw
# soak-on: debug/mlx5-smp stock/mlx5-smp

. tests/guest/p9rdmad.sh

one=/run/one two=/run/two
modprobe p9rdma
add_users
serve_export
mount_fs $one
mount_fs $two
runs=()
for seed in $(lasting '1 2' '3 4 5 6'); do
	agrees_with_disk "$seed" "$(lasting 400 2000)" $one $two --coherent &
	runs+=($!)
done
for pid in "${runs[@]}"; do
	wait "$pid"
done
check "$(counter cache_hits) > 0 && $(counter recalls) > 0 && $(counter writes_gathered) > 0"
umount $one $two
stop_9p
