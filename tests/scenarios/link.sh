# SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
# shellcheck shell=bash
# Two guests. The link loses 1% of its packets. Then it is cut in mid-WRITE, in
# mid-READ and during a callback, and the server's address goes away. Each time
# the server lets go of all that it held, and the client carries on.
#
#   client 192.0.2.2 --- 192.0.2.1 server
#
# soak-pair-on: stock/mlx5+rxe debug/siw

. tests/guest/load.sh
. tests/guest/netem.sh

# cut_until COMMAND...: at a moment when that holds, and for as long as the
# server keeps the connection.
cut_until()
{
	local closed

	closed=$(counter connections_closed)
	lose 100%
	"$@"
	eventually 200 holds "connections_closed > $closed"
	eventually 60 holds 'held_bytes == 0'
	lost_some
}

# cut_while_sending COMMAND...: siw is done with what it sends once TCP has it. So
# nothing is held there, and the connection outlasts the cut.
cut_while_sending()
{
	if [[ ${fabric:-} != siw ]]; then
		cut_until "$@"
		return
	fi
	lose 100%
	"$@"
	eventually 60 dropped 3
	lost_some
}

transfer_is_stuck()
{
	eventually 60 holds 'held_bytes > 0'
}

reply_is_stuck()
{
	[[ ${fabric:-} == siw ]] || transfer_is_stuck
}

recall_is_stuck()
{
	timeout 300 sh -c "echo new >$export_dir/delegated" &
	eventually 60 holds 'callbacks > callback_replies'
}

# stage NAME: the server's side waits for the client's to begin.
stage()
{
	eventually 400 test -e "$export_dir/$1"
}

as_server()
{
	echo old | tee "$export_dir"/delegated{,.2}
	truncate -s 1T "$export_dir/endless"
	modprobe svcrdma
	tune stall_timeout_ms "$(sized 4000 20000)"
	start_nfsd

	stage lossy
	lose 1%
	eventually 400 dropped 10
	lost_some
	touch "$export_dir/lossy.done"

	stage writing
	rises rdma_read_bytes
	cut_until transfer_is_stuck
	rises rdma_read_bytes
	touch "$export_dir/writing.done"

	stage reading
	rises rdma_write_bytes
	cut_while_sending reply_is_stuck
	rises rdma_write_bytes
	touch "$export_dir/reading.done"

	stage moving
	load_moves
	ip address delete "$server/24" dev net0
	eventually 60 nothing_is_held
	ip address add "$server/24" dev net0
	load_moves
	touch "$export_dir/moving.done"

	stage holding
	grep 'type: deleg' /proc/fs/nfsd/clients/*/states
	answered=$(counter callback_replies)
	cut_while_sending recall_is_stuck
	wait $!
	holds "callback_replies > $answered" ||
		skip 'an answer to the recall that was cut: nfsd did not send it again'
	eventually 200 grep -q 'callback state: UP' /proc/fs/nfsd/clients/*/info
	touch "$export_dir/holding.done"

	stage holding-again
	answered=$(counter callback_replies)
	timeout 60 sh -c "echo new >$export_dir/delegated.2"
	holds "callback_replies > $answered"
	touch "$export_dir/holding-again.done"

	stage finished
	eventually 60 nothing_is_held
}

# through STAGE [write|read]...
through()
{
	start_load "${@:2}"
	touch "/mnt/$1"
	eventually 500 test -e "/mnt/$1.done"
	finish_load /mnt
}

as_client()
{
	local options endless

	options=lookupcache=none,timeo=$(sized 50 200)
	modprobe rpcrdma
	eventually 120 mount_nfs "vers=3,$options"
	lose 1%
	through lossy write read
	lost_some
	through writing write write write
	# The others may all be between two READs when the link is cut.
	dd if=/mnt/endless of=/dev/null iflag=direct bs="$block" &
	endless=$!
	through reading read read
	kill $endless
	wait $endless || check "$? == 143"
	through moving write read

	remount_nfs "vers=4.2,$options"
	exec 4</mnt/delegated
	through holding
	exec 4<&-
	grep new /mnt/delegated
	exec 4</mnt/delegated.2
	through holding-again
	exec 4<&-
	touch /mnt/finished
	umount /mnt
}
