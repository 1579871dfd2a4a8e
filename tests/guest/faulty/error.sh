# SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
# shellcheck shell=bash
# For harness.sh: a command fails, and not the last one. A process is left behind, and
# much is said afterwards.

give_up()
{
	echo the cause
	false
	true
}

trap 'seq 100' EXIT
setsid sleep infinity &
give_up
