# SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
# shellcheck shell=bash
# One guest. A server spoils one reply, while it holds another caller's request.
# Neither caller gets data, and neither is left waiting.
# runs-on: stock/mlx5
# soak-on: debug/siw

. tests/guest/9p.sh

modprobe p9rdma
head -c 100000 /dev/urandom >"$export_dir/data"
held=0

# spoiled read|write HOW LOG-PATTERN
spoiled()
{
	local bystander

	mount_faulty
	exec 5<>/mnt/data
	tell hold walk
	stat /mnt/other &
	bystander=$!
	saw $((++held)) 'held walk'
	tell spoil "$1" "$2"
	if [[ $1 == write ]]; then
		fails 'Input/output error' dd if=/dev/zero bs=30000 count=1 >&5
	elif [[ $2 == twice ]]; then
		# The first copy is good; the second must not answer the next read.
		fails 'Input/output error' dd bs=30000 count=2 of=/tmp/got <&5
		cmp -n "$(stat -c %s /tmp/got)" /tmp/got "$export_dir/data"
	else
		fails 'Input/output error' dd bs=30000 count=1 of=/tmp/got <&5
		fails 1 test -s /tmp/got
	fi
	all_fail_within 5 $bystander
	last_logged "connection lost: .*$3"
	exec 5<&-
	umount /mnt
}

start_faulty legacy
spoiled read twice '(repeated tag|closed the connection)'
spoiled read tag 'unknown or repeated tag'
spoiled read longer 'size is not what arrived'
spoiled read shorter 'size is not what arrived'
spoiled read count 'size is not what arrived'
spoiled read runt 'ends too soon'
spoiled read more 'larger than what was asked'
spoiled read type 'type does not match'
spoiled read success 'no valid error'
spoiled write more 'larger than what was asked'
stop_faulty

held=0
start_faulty extended
spoiled read more 'larger than what was asked'
spoiled read tag 'unknown or repeated tag'
spoiled write more 'larger than what was asked'
stop_faulty
