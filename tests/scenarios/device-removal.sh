# SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
# shellcheck shell=bash
# One guest, as server and client. The RDMA device goes away under a busy mount
# and comes back; the listener and the mount carry on.
# runs-on: stock/mlx5 debug/siw stock/rxe
# soak-on: debug/mlx5 stock/mlx5-few-receives

. tests/guest/load.sh

serve
mount_nfs vers=3
start_load write read
load_moves
started=$SECONDS
remove_device
check "$SECONDS - $started <= 60"
eventually 60 nothing_is_held
add_device
load_moves
finish_load "$export_dir"
check "$(counter connections_accepted) >= 2"
