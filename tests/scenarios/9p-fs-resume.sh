# SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
# shellcheck shell=bash
# 9p-resume, on our own file system.
# runs-on: stock/mlx5
# soak-on: debug/siw stock/rxe

own_fs=yes
. tests/scenarios/9p-resume.sh
