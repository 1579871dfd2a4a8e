# SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
# shellcheck shell=bash
# One guest. A client of our own runs the conformance cases, while the kernel's
# client keeps a mount on the same server. The kerberos scenario has the rest.
# runs-on: stock/mlx5 debug/siw debug/mlx5
# soak-on: arm64-4k/card arm64-64k/siw clang/card debug/mlx5-no-dma-debug

. tests/guest/wire.sh

table_lists_the_cases
tolerate wrong-remote-keys
serve
mount_nfs vers=4.2
# Where the kernel allows, each callback is answered before its sender has returned.
[[ ! -e $kmemleak ]] || echo 200 >/sys/kernel/debug/fail_svcrdma/delay_ms
results_are_as_tabled ours -vF .gss_
wire-test --gtest_color=no --gtest_brief=1 --gtest_filter='Connect.*:Chunks.*'
check "$(counter remote_invalidations) >= 3"
check "$(counter callbacks) >= 10"
check "$(counter messages_discarded) >= 8"

accepted=$(counter connections_accepted)
verify_io --direct=1 --bs=64k --size=256k
check "$(counter connections_accepted) == $accepted"
eventually 20 grep -qx $((accepted - 1)) "$counters/connections_closed"
