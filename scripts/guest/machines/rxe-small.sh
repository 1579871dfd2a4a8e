# SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
# shellcheck shell=bash disable=SC2034 # the variables are prepare_guest's
# Soft RoCE on a machine with more CPUs than memory.

cpus=4 memory=512M
fabric=rxe
