# SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
# shellcheck shell=bash
# The ioctls, the MMU notifiers and the counters, on the model:
# tests/hfi1/guest/calls_test.cpp.
# runs-on: stock/hfi1 debug/compare

. scripts/guest/hfi1.sh
. tests/guest/tracing.sh
trap 'unload_model; echo 0 >/proc/sys/vm/nr_hugepages' EXIT

echo 2 >/proc/sys/vm/nr_hugepages
for translation in direct strict; do
	load_model $translation
	hfi1-test --gtest_color=no --gtest_filter='Calls.*:Memory.*'
done
# An entry cannot hold a wider address, which the driver's own mask would allow.
grep -x 48 "$chip/dma_mask_bits"

start_tracing rdmaxx_hfi1
hfi1-test --gtest_color=no --gtest_filter='Counters.*'
stop_tracing
id=$(traced_id 'rdmaxx_tid_open: id=[0-9]* device=0000:00:10.0 ')
traced "rdmaxx_tid_update: id=$id address=0x[0-9a-f]*000 entries=3 pages=7"
traced "rdmaxx_tid_invalidate: id=$id .* entries=1 pages=2"
traced "rdmaxx_tid_free: id=$id entries=3 pages=5"
traced "rdmaxx_tid_close: id=$id"
traced "rdmaxx_tid_error: id=$((id + 2)) cause=buffer_shape"
