# SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
# shellcheck shell=bash disable=SC2034,SC2154,SC2168 # the variables are prepare_guest's
# A machine with the model of a ConnectX card, and no IOMMU.

build_for_tests build/card/card.so

local RDMAXX_KVM=0 # the model has run only under emulation
launcher=(env "LD_PRELOAD=$top/build/card/card.so")
fabric=mlx5
nic=connectx
