# SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
# shellcheck shell=bash
# 9p-ordering, on our own file system.
# runs-on: stock/mlx5
# soak-on: debug/siw

own_fs=yes
. tests/scenarios/9p-ordering.sh
