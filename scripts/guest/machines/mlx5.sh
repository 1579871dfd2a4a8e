# SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
# shellcheck shell=bash disable=SC2034,SC2154 # the variables are prepare_guest's
# The card, behind an IOMMU that forgets each mapping as soon as it is undone.

. "$top/scripts/guest/machines/card.sh"

# DMA debug drops its record of a mapping only after the IOMMU has freed the
# address. Whoever gets that address meanwhile is falsely accused, at the next sync.
[[ $name != debug || ${options[*]} == *dma_debug=off* ]] || return 0

devices=(-device "intel-iommu,intremap=off,aw-bits=48")
options+=(intel_iommu=on iommu.strict=1)
