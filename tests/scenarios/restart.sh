# SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
# shellcheck shell=bash
# One guest, as server and client. nfsd stops and the module unloads under a
# client that is writing and reading; the client reconnects and loses nothing.
# runs-on: stock/mlx5 debug/siw
# soak-on: debug/mlx5 stock/mlx5-few-receives

. tests/guest/load.sh

serve
mount_nfs vers=3
start_load write read
load_moves

stop_nfsd
all_connections_closed
unload svcrdma
modprobe svcrdma
start_nfsd

load_moves
finish_load "$export_dir"
