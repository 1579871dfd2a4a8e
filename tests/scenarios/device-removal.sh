# SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
# shellcheck shell=bash
# One guest, as server and client. The RDMA device goes away under a busy mount
# and comes back; the listener and the mount carry on.
# runs-on: stock/rxe debug/siw
# soak-on: debug/rxe

. tests/guest/load.sh

serve
mount_nfs vers=3
start_load write read
load_moves
timeout 60 rdma link delete rdma0
eventually 60 nothing_is_held
rdma link add rdma0 type "${fabric:?}" netdev net0
load_moves
finish_load "$export_dir"
check "$(counter connections_accepted) >= 2"
