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
for part in machine meter nfs 9p integrity jobs; do
	# shellcheck source=/dev/null
	. "tests/bench/pair/agent/$part.sh"
done

trap '(($? == 0)) || tail "$work/daemons.log" >&2 || true; undo_all; echo @ended' EXIT
work=$(mktemp -d)
chmod 755 "$work"
at_end rm -r --one-file-system "$work"
export_dir=$work/export
echo @done
while read -r order; do
	eval "$order"
	echo @done
done
