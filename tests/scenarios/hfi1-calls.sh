# SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
# shellcheck shell=bash
# The ioctls and the MMU notifiers, on the model: tests/hfi1/guest/calls_test.cpp.
# runs-on: stock/hfi1 debug/compare

. scripts/guest/hfi1.sh
trap 'unload_model; echo 0 >/proc/sys/vm/nr_hugepages' EXIT

echo 2 >/proc/sys/vm/nr_hugepages
for translation in direct strict; do
	load_model $translation
	hfi1-test --gtest_color=no --gtest_filter='Calls.*:Memory.*'
done
