# SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
# shellcheck shell=bash
# Sourced in one of a pair of guests: loses the packets that it sends. A card's
# RDMA passes no queueing discipline, so there the model does it.

# lose PERCENTAGE
lose()
{
	if [[ ${fabric:?} == mlx5 ]]; then
		(($(card loss))) || lost_before=$(card lost)
		card loss $((100 / ${1%\%}))
	else
		tc qdisc replace dev net0 root netem loss "$1"
	fi
}

# dropped COUNT: at least that many.
dropped()
{
	if [[ $fabric == mlx5 ]]; then
		(($(card lost) - lost_before >= $1))
	else
		(($(tc -s qdisc show dev net0 | sed -n 's/.*dropped \([0-9]*\).*/\1/p') >= $1))
	fi
}

# And loses no more.
lost_some()
{
	dropped 1
	if [[ $fabric == mlx5 ]]; then card loss 0; else tc qdisc delete dev net0 root; fi
}
