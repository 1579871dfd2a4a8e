# SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
# shellcheck shell=bash
# Sourced in a guest: catching tracepoints.

tracing=/sys/kernel/tracing

# start_tracing SYSTEM...
start_tracing()
{
	[[ -e $tracing/trace ]] || mount -t tracefs tracefs $tracing
	echo 64 >$tracing/buffer_size_kb
	: >$tracing/trace
	printf '%s:*\n' "$@" >$tracing/set_event
}

stop_tracing()
{
	: >$tracing/set_event
	grep -v '^#' $tracing/trace >/tmp/trace
}

# traced PATTERN: some event ends so.
traced()
{
	grep -m1 -e "$1\$" /tmp/trace
}

# traced_id PATTERN: the object of the first event that has it.
traced_id()
{
	grep -m1 -e "$1" /tmp/trace | sed 's/.*: id=\([0-9]*\).*/\1/'
}
