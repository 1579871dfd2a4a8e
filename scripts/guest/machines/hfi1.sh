# SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
# shellcheck shell=bash disable=SC2034,SC2154,SC2168 # the variables are prepare_guest's
# A machine with the model of an hfi1, behind an IOMMU.

build_for_tests build/model/hfi1-model build/peer/hfi1-psm2

local RDMAXX_KVM=0 # the model has run only under emulation
launcher=("$top/build/model/hfi1-model")
devices=(-object "memory-backend-memfd,id=ram,size=2G" -machine memory-backend=ram
	-device "intel-iommu,intremap=off,aw-bits=48")
options+=(intel_iommu=on)

# What Debian's libpsm2 is compiled for; "max" would be slower. QEMU 7.2 cannot
# enable XSAVE without XSAVEOPT.
cpu+=,+ssse3,+sse4.1,+sse4.2,+popcnt,+xsave,+xsaveopt,+avx,+avx2
