#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
# Prints the directory that has the stock kernel's mlx5_ifc.h.

kernel=$("$(dirname "$0")/stock-kernel.sh") || exit
realpath "$kernel"/root/usr/src/*-common/include/linux/mlx5
