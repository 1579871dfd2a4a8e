# SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
# shellcheck shell=bash disable=SC2154 # the variables are prepare_guest's
# The hfi1 machine, with two CPUs however few the host has.

. "$top/scripts/guest/machines/hfi1.sh"

devices+=(-smp 2)
