# SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
# shellcheck shell=bash disable=SC2154 # the variables are prepare_guest's
# The hfi1 machine, with bounce buffers for all DMA that is not translated.

. "$top/scripts/guest/machines/hfi1.sh"

options+=(swiotlb=force)
