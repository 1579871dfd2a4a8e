#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
# Usage, on a machine under test: agent.sh [CONSOLE]
# Runs each line of its input as a command, and answers "@done". The first one
# that fails ends it, as does the end of its input; then it undoes its set-up.

if (($#)); then
	stty raw -echo
	exec 2>"$1"
fi
set -euo pipefail
. tests/guest/checks.sh
. tests/guest/alarms.sh
. tests/bench/pair/machine.sh

trap 'undo_all; echo @ended' EXIT
echo @done
while read -r order; do
	eval "$order"
	echo @done
done
