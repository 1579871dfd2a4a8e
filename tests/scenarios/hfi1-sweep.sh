# SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
# shellcheck shell=bash
# Fails each allocation, user copy and DMA mapping of each call in turn.
# runs-on: debug/compare

. scripts/guest/hfi1.sh
trap unload_model EXIT

faults=/sys/kernel/debug
echo 0 | tee $faults/fail{slab,_page_alloc,_usercopy}/verbose \
	$faults/fail{slab,_page_alloc}/ignore-gfp-wait \
	$faults/fail_page_alloc/{ignore-gfp-highmem,min-order}

# DMA debugging would give up at the first allocation that it is refused.
{ read -r start _; read -r end _; } < <(grep -m1 -A1 ' radix_tree_insert$' /proc/kallsyms)
echo "0x$start" | tee $faults/fail{slab,_page_alloc}/reject-start
echo "0x$end" | tee $faults/fail{slab,_page_alloc}/reject-end

load_model direct
hfi1-test --gtest_color=no --gtest_filter='Sweep.*:-*iommu'
# Opening maps nothing, and so is the same behind the IOMMU.
load_model strict
hfi1-test --gtest_color=no --gtest_filter='Sweep.*:-*opening*'
nothing_mapped
