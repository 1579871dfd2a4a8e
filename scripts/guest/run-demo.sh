#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
# Usage: run-demo.sh [--shell]
# Boots the stock kernel and runs demo.sh in it.

. "$(dirname "$0")/common.sh"
. "$top/scripts/guest/qemu.sh"

limit_s=600
run=$top/build/demo

"$top/scripts/guest/modules.sh" stock
say "Building the tools"
unset MAKEFLAGS MFLAGS
logged "$top/build/tools.log" make -C "$top" -f tools/Makefile -j"$(nproc)" \
	CXX=g++-12 build/bin/p9rdmad
mkdir -p "$run"
prepare_guest stock/hfi1 "$run" "scripts/guest/demo.sh $*"
qemu+=(-serial "file:$run/console.log")
say "Booting the guest; its kernel log is $run/console.log"

if [[ ${1:-} == --shell ]]; then
	exec "${qemu[@]}" -chardev stdio,id=job,signal=off -serial chardev:job
fi

timeout --foreground $limit_s "${qemu[@]}" -serial stdio </dev/null |
	sed -u 's/\r$//' | tee "$run/output.log" || true
if ! grep -q '^Demo passed' "$run/output.log"; then
	tail -n 60 "$run/console.log" | c++filt >&2
	die "the demo failed, or did not finish in $limit_s s"
fi
