# SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
# shellcheck shell=bash
# One guest. 2,000 clients come and go, half of them in mid-call, and then memory
# is as it was. The debug kernel gets fewer.
# soak-on: stock/mlx5 debug/mlx5

. tests/guest/crowds.sh

count=$(sized 2000 100)
serve_a_crowd
note_baseline
accepted=$(counter connections_accepted)
rude-nfs-client churn "$count" file
holds "connections_accepted - $accepted > $count && connections_rejected == 0"
returns_to_baseline
