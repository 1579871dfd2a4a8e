# SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
# shellcheck shell=bash
# Our librpma against Debian's: one binary, as server and client in one guest.
# bench-on: stock/card

. scripts/guest/nfs.sh

# both_ends ARGUMENT... SIDE
both_ends()
{
	local library=/usr/lib/x86_64-linux-gnu

	[[ ${!#} != ours ]] || library=/rdmaxx/lib
	SERVER=$server rpma-pair $library $library rpma-bench "${@:1:$#-1}"
}

in_userspace()
{
	local steps

	steps=$(both_ends "$1" 4 step "$2")
	figure "$steps"
}

compare 'connect and disconnect' 1 0.93 both_ends connect 20
compare 'ping-pong, 64 bytes' 0.999 1.03 both_ends ping-pong 1000

# Both libraries give the kernel the same work here, and that is most of the whole.
# So userspace is also counted exactly.
for operation in read write; do
	compare "$operation 1 MiB" 1.002 1.01 both_ends $operation 200
	compare "$operation 1 MiB, in userspace" 1 0.88 in_userspace $operation
done
