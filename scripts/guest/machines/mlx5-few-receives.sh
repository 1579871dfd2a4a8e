# SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
# shellcheck shell=bash disable=SC2034,SC2154 # the variables are prepare_guest's
# The card and its IOMMU, where svcrdma's connections share two Receives.

. "$top/scripts/guest/machines/mlx5.sh"

options+=(svcrdma.max_shared_receives=2)
