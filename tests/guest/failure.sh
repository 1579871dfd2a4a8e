# SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
# shellcheck shell=bash
# Sourced in a guest and on the host: says which command ended a test, and where.

# name_failures LOG: from here on, in this shell and its subshells.
name_failures()
{
	set -E
	# shellcheck disable=SC2064 # LOG is known now
	trap "{ name_failure \$? >>${1@Q}; } 2>/dev/null" ERR
}

name_failure()
{
	local frame places=

	[[ $- == *e* ]] || return 0
	# The outermost are the harness's own.
	for ((frame = 1; frame < ${#FUNCNAME[@]}; frame++)); do
		[[ ${FUNCNAME[frame]} != @(step|scenario) ]] || break
		places+=" < ${BASH_SOURCE[frame]##*/}:${BASH_LINENO[frame - 1]}"
	done
	[[ ! $places ]] || echo "#### ${places# < }: status $1 from ${BASH_COMMAND//$'\n'/ }"
}
