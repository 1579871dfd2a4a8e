# SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
# shellcheck shell=bash
# With swiotlb=force, a buffer would be bounced, and is refused.
# runs-on: stock/bounce
# soak-on: debug/bounce

. scripts/guest/hfi1.sh
trap unload_model EXIT

load_model direct
hfi1-test --gtest_color=no --gtest_filter='Bounced.*' | grep -F '[  PASSED  ] 1 test'
