# SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
# shellcheck shell=bash
# Sourced in a guest of the hfi1 machine: loading a driver for the model.

chip=/sys/bus/pci/devices/0000:00:10.0

unload_model()
{
	local module

	for module in hfi1_model hfi1_ours hfi1_in_tree hfi1_exp_rcv; do
		[[ ! -d /sys/module/$module ]] || rmmod "$module"
	done
}

# load_model direct|strict|lazy [MODULE]: whether the IOMMU translates for the
# chip, and if so when it flushes. Lazy is the kernel's default.
load_model()
{
	local -A types=([direct]=identity [strict]=DMA [lazy]=DMA-FQ)

	unload_model
	echo "${types[$1]}" >$chip/iommu_group/type
	modprobe "${2:-hfi1_model}"
}

# On the debug kernel, which tracks mappings whether or not they are translated.
nothing_mapped()
{
	[[ $(</sys/kernel/debug/dma-api/disabled) == N ]] &&
		! grep hfi1_model /sys/kernel/debug/dma-api/dump
}

# race SECONDS: half of them with the IOMMU.
race()
{
	local translation

	for translation in direct strict; do
		load_model $translation
		RACE_S=$(($1 / 2)) hfi1-test --gtest_color=no --gtest_filter='Race.*'
		[[ ! -d /sys/kernel/debug/dma-api ]] || nothing_mapped
	done
}
