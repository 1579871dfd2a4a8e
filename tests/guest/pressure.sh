# SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
# shellcheck shell=bash
# Sourced in a guest: a process that takes all the memory that it can.

# start_hog [KIB]: it takes five times that a second, even once memory is short. Each hog
# is the OOM killer's first choice, and is followed by another.
# shellcheck disable=SC2120
start_hog()
{
	rm -f /tmp/sated
	(
		set +x
		until [[ -e /tmp/sated ]]; do
			# shellcheck disable=SC2016 # for perl
			choom -n 1000 -- perl -e 'until (-e "/tmp/sated") {
				open my $info, "<", "/proc/meminfo";
				my ($kb) = map /^MemAvailable: +(\d+)/, <$info>;
				push @kept, "x" x ($kb > 20000 ? 8 << 20 : $ARGV[0] << 10);
				select undef, undef, undef, 0.2 if $kb < 20000 }' "${1:-256}" || true
		done
	) &
	hog=$!
	eventually 120 is_short_of_memory
}

is_short_of_memory()
{
	(($(awk '$1 == "MemAvailable:" { print $2 }' /proc/meminfo) < 20000))
}

stop_hog()
{
	touch /tmp/sated
	wait "$hog"
}

# rxe fails a queue pair when it has no memory for a packet.
by_the_device='the link failed|device failed it|retry counter exceeded'

# ended_by_us MODULE: how many of its connections ended for any other cause.
ended_by_us()
{
	local here there=0

	here=$(dmesg | grep -E "$1: .*(connection lost|closing):" |
		grep -cvE "$by_the_device" || true)
	[[ $1 != p9rdma ]] ||
		there=$(grep -cE "closing: .*($by_the_device)" /tmp/p9rdmad.log || true)
	echo $((here > there ? here - there : 0))
}
