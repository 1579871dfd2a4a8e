# SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
# shellcheck shell=bash
# Sourced in one of a pair of guests: loses the packets that it sends.

lose()
{
	tc qdisc replace dev eth0 root netem loss "$1"
}

# dropped COUNT: at least that many.
dropped()
{
	(($(tc -s qdisc show dev eth0 | sed -n 's/.*dropped \([0-9]*\).*/\1/p') >= $1))
}

# And loses no more.
lost_some()
{
	dropped 1
	tc qdisc delete dev eth0 root
}
