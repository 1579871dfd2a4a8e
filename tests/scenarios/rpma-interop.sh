# SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
# shellcheck shell=bash
# One guest. A binary built against Debian's librpma runs as server and as
# client, with Debian's library at one end and ours at the other.
# runs-on: stock/mlx5

. tests/guest/checks.sh

tolerate wrong-remote-keys
ours=/rdmaxx/lib debian=/usr/lib/x86_64-linux-gnu
export SERVER=$server GTEST_FILTER='-Strict.*' GTEST_BRIEF=1 GTEST_COLOR=no

trap 'rm -f /tmp/bound.*' EXIT

rpma-pair $debian $ours rpma-test
rpma-pair $ours $debian env LD_DEBUG=bindings LD_DEBUG_OUTPUT=/tmp/bound rpma-test

# The loader binds a function at its first call, so this counts those called.
check "$(grep -h 'file rpma-test .* to .*/librpma.so.0' /tmp/bound.* |
	grep -o 'rpma_[a-z0-9_]*' | sort -u | wc -l) == 84"
