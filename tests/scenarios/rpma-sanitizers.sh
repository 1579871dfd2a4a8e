# SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
# shellcheck shell=bash
# One guest. Our librpma is at both ends, under ASan and UBSan, and then TSan.
# runs-on: stock/mlx5
# soak-on: debug/siw

. tests/guest/checks.sh

tolerate wrong-remote-keys
export SERVER=$server GTEST_BRIEF=1 GTEST_COLOR=no

rpma-pair built-in built-in rpma-test-asan
rpma-pair built-in built-in rpma-test-tsan
