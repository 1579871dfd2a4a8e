# SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
# shellcheck shell=bash disable=SC2034,SC2154 # the variables are prepare_guest's
# The card, with bounce buffers for all DMA, as in a confidential guest, and with
# four CPUs. Programs cannot use RDMA there, and only the kernel can.

. "$top/scripts/guest/machines/card.sh"

cpus=4
options+=("swiotlb=131072,force")
