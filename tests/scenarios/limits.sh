# SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
# shellcheck shell=bash
# One guest. Up to each stated limit a client is served. Past it comes a refusal,
# and a log line with the peer and the reason, but no flood of them.
# runs-on: stock/mlx5
# soak-on: debug/siw

. tests/guest/crowds.sh

peer="svcrdma: $server:[0-9]+:"

# is_rate_limited PATTERN: to the kernel's ten lines in five seconds.
is_rate_limited()
{
	check "$(logged "$1" | wc -l) <= 10 * ((SECONDS - $started) / 5 + 2)"
}

serve_a_crowd
started=$SECONDS
wire-test --gtest_color=no --gtest_brief=1 --gtest_filter='Limits.*'
holds 'calls_refused == 4 && connections_failed == 1'
check "$(logged "$peer refused XID 0x[0-9a-f]{8}: too many chunks" | wc -l) == 2"
logged "$peer refused XID 0x[0-9a-f]{8}: the chunk lists would not fit in a reply"
logged "$peer refused XID 0x[0-9a-f]{8}: the call exceeds the largest message"
logged "$peer closing: "

wire-test --gtest_brief=1 --gtest_filter='*.other_version_gets_err_vers'
logged "$peer refused XID 0x00000001: unsupported protocol version"
wire-test --gtest_brief=1 --gtest_filter='*.refusals_use_up_no_receive'
holds 'calls_refused == 6 + 80'
is_rate_limited "$peer refused"

start_rude crowd 4
crowd=$!
eventually 60 holds 'connections_accepted - connections_closed == 4'
tune max_connections 4
started=$SECONDS
fails 1 wire-test --gtest_filter='Connect.offers*' --gtest_repeat=50 >/tmp/transcript
check "$(grep -c 'rdma_connect: Connection refused' /tmp/transcript) == 50"
holds 'connections_rejected == 50'
is_rate_limited "$peer rejected: too many connections"
logged "$peer rejected: too many connections" >/dev/null

# Those that were in are still served, and their places can be taken.
dismiss_crowd
wait "$crowd"
eventually 60 nothing_is_held
wire-test --gtest_brief=1 --gtest_filter='Connect.offers*'
