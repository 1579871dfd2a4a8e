#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
# Usage: run-demo.sh [--shell]
# Boots the stock kernel for demo.sh, and then again for demo-hfi1.sh.

. "$(dirname "$0")/common.sh"
. "$top/scripts/guest/qemu.sh"

limit_s=600

# prepare MACHINE JOB
prepare()
{
	run=$top/build/demo/$1
	mkdir -p "$run"
	prepare_guest "stock/$1" "$run" "$2"
	qemu+=(-serial "file:$run/console.log")
	say "Booting a guest; its kernel log is $run/console.log"
}

# show MACHINE JOB
show()
{
	prepare "$@"
	timeout --foreground $limit_s "${qemu[@]}" -serial stdio </dev/null |
		sed -u 's/\r$//' | tee "$run/output.log" || true
	grep -q '^Demo passed' "$run/output.log" && return
	tail -n 60 "$run/console.log" | c++filt >&2
	die "the demo failed, or did not finish in $limit_s s"
}

"$top/scripts/guest/modules.sh" stock
say "Building the tools"
unset MAKEFLAGS MFLAGS
build_tools build/bin/{p9rdmad,mount.p9rdma}

if [[ ${1:-} == --shell ]]; then
	prepare rxe "scripts/guest/demo.sh --shell"
	exec "${qemu[@]}" -chardev stdio,id=job,signal=off -serial chardev:job
fi
show rxe scripts/guest/demo.sh
show hfi1 scripts/guest/demo-hfi1.sh
