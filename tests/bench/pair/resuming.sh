# SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
# shellcheck shell=bash disable=SC2154 # the variables are pair/run.sh's
# Sourced by two suites: a 9P mount that can resume, against one that cannot.

about baseline 'not resuming'
on server serve_9p_sides
on client mount_9p_resuming_and_not

served_by_us()
{
	on client requests_to 15640
}

# row CASE KIND BYTES COUNT
row()
{
	local round side

	begin "$1" || return 0
	prepare_counting
	target "$name" "$cost" ratio 1.03 1.10
	for ((round = 1; round <= rounds; round++)); do
		for side in ours baseline; do
			side_is_wanted $side || continue
			operate "9p-$side" "$2" "$3" 1 "$4" "$side"
		done
	done
}

row 'stat' stat 0 200
row 'read 4 KiB' read 4096 200
row 'write 4 KiB' write 4096 150
row 'open and close' open 0 60
row 'read 1 MiB' read 1048576 6
row 'write 1 MiB' write 1048576 6
