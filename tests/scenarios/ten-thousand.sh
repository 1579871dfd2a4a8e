# SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
# shellcheck shell=bash
# Two guests. 10,000 connections each write their own part of a file and read it
# back, again and again. Others flood, stall and vanish, and nfsd is restarted.
# soak-pair-on: stock/card-large
# limit: 3000

. tests/guest/crowds.sh

size=10000

# The client asks by creating a file.
await_request()
{
	eventually 2000 test -e "$export_dir/$1"
}

as_server()
{
	truncate -s 16M "$export_dir/file" "$export_dir/parts"
	modprobe svcrdma
	start_nfsd
	tune stall_timeout_ms 30000

	await_request restart
	holds "connections_accepted - connections_closed >= $size"
	holds "memory_bytes < $size * 64 << 10 && connections_rejected == 0"
	check "$(</sys/module/svcrdma/errors/overrun) >= 8"
	check "$(</sys/module/svcrdma/errors/stalled) >= 8"
	# The card gives up on those that answer no Read, before stall_timeout_ms.
	check "$(</sys/module/svcrdma/errors/link_failed) >= 8"
	time stop_nfsd
	nothing_is_held
	start_nfsd

	await_request finished
	eventually 600 nothing_is_held
	holds "connections_accepted > 2 * $size && connections_rejected == 0"
}

# Each line is a round, in which every connection did both calls.
await_rounds()
{
	local wanted=$(($(wc -l </tmp/rounds) + $1))

	eventually 1500 sh -c "[ \$(wc -l </tmp/rounds) -ge $wanted ] || ! kill -0 $many"
	kill -0 "$many"
}

connections_made()
{
	awk 'END { print $2 }' /tmp/rounds
}

as_client()
{
	modprobe rpcrdma
	eventually 120 mount_nfs vers=3
	umount /mnt
	hold_crowd
	export PATIENCE_S=900
	touch /tmp/rounds
	many-nfs-clients $size parts </tmp/hold 5>&- > >(tee /tmp/rounds) &
	many=$!
	await_rounds 1
	# A few more, as nfsd closes the oldest if over 64 have yet to call.
	made=$(connections_made)
	check "$made < $size * 11 / 10"

	rude=()
	for manner in overrun deaf stall churn; do
		rude-nfs-client $manner 8 file &
		rude+=($!)
	done
	start_rude greedy 2
	kill -KILL $!
	for pid in "${rude[@]}"; do
		wait "$pid"
	done
	await_rounds 1
	check "$(connections_made) == $made"

	mount -t nfs -o vers=3,nolock,proto=tcp "$server:$export_dir" /mnt
	touch /mnt/restart
	until (($(connections_made) >= made + size)); do
		await_rounds 1
	done
	await_rounds 1
	dismiss_crowd
	wait "$many"
	touch /mnt/finished
}
