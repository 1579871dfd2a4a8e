# SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
# shellcheck shell=bash
# One guest. The model of a card does what it should, and notices what it should.
# runs-on: stock/mlx5
# soak-on: debug/mlx5

. tests/guest/checks.sh

# adds CONTROL CASE: the case passes, and that count rises.
adds()
{
	local before

	before=$(card "$1")
	card-verbs "$2"
	check "$(card "$1") > $before"
}

card delay_us 0
card-verbs transfer
card-verbs shared-receives
adds rnr_naks late-receive
card loss 50
adds lost transfer
card loss 1
adds lost no-answer
card loss 0

card delay_us 500000
started=${EPOCHREALTIME/./}
card-verbs transfer
check "${EPOCHREALTIME/./} - $started > 2 * 500000"
card delay_us 0

tolerate wrong-remote-keys
adds faults wrong-remote-key
adds faults out-of-bounds
tolerate late-regions
adds faults late-region
tolerate all
adds faults wrong-local-key
adds faults overrun
