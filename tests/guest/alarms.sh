# SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
# shellcheck shell=bash
# Sourced in a guest: notices what the kernel complains of.

# A warning or a KASAN report panics. These only print.
alarms='BUG:|WARNING:|UBSAN:|DMA-API: .*(error|exceeded|pending)|blocked for more'
alarms+='|circular locking|suspicious RCU|RPC request reserved|DMAR: .*fault'
alarms+='|hw csum failure'

kernel_is_quiet()
{
	! dmesg --read-clear | grep -E "$alarms" &&
		! grep -sq 'debug_locks: *0' /proc/lockdep_stats
}
