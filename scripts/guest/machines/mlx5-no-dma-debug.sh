# SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
# shellcheck shell=bash disable=SC2034,SC2154 # the variables are prepare_guest's
# The card and its IOMMU on the debug kernel too, which gives up DMA debug for that.

options+=(dma_debug=off)

. "$top/scripts/guest/machines/mlx5.sh"
