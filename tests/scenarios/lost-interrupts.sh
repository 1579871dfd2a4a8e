# SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
# shellcheck shell=bash
# One guest, as server and client. The card loses the interrupts of one queue pair
# at a time. Each call ends all the same, and each loss is counted once.
# uses: svcrdma p9rdma
# runs-on: stock/mlx5
# soak-on: debug/mlx5 stock/mlx5

. tests/guest/9p.sh
. tests/guest/crowds.sh

every_event=0xffffff
counters=/sys/module/svcrdma/counters

# lose BITS src|dst PORT: for the connection that has that port at that end.
lose()
{
	local queue

	queue=$(rdma resource show cm_id |
		sed -n "/state CONNECT .*$2-addr [0-9.]*:$3/s/.* lqpn \([0-9]*\) .*/\1/p")
	card losing_queue "$queue"
	card events_to_lose "$1"
}

# One call, with one RDMA Read. The kernel's client would wait a minute to resend.
write_block()
{
	timeout -s KILL 50 dd if=/tmp/block bs=64k oflag=direct status=none >&6
}

write_until()
{
	write_block || exit
	holds "$1"
}

# heals BITS src|dst PORT: and afterwards, interrupts come again.
heals()
{
	local lost

	lost=$(($(counter interrupts_lost) + 1))
	lose "$@"
	write_block
	eventually 30 holds "interrupts_lost == $lost"
	write_block
}

# outlives_silence src|dst PORT CONDITION: that says that it has reconnected.
outlives_silence()
{
	lose $every_event "$1" "$2"
	eventually 120 write_until "$3"
	card events_to_lose 0
	write_block
}

trap 'card events_to_lose 0' EXIT
head -c 64k /dev/urandom >/tmp/block
serve
mount_nfs vers=3
exec 6>/mnt/nfs
write_block
heals 1 src 20049 # its Receive
heals 2 src 20049 # its Read
logged 'svcrdma: rdma0: an interrupt was lost'
served_cleanly
if [[ ${soak:-} ]]; then
	outlives_silence src 20049 'connections_accepted == 2'
	logged "svcrdma: .* closing: the device's interrupts have stopped"
	holds 'interrupts_lost >= 2 + 3 && connections_failed == 1'
fi
exec 6>&-
umount /mnt

if [[ ${soak:-} ]]; then
	eventually 60 nothing_is_held
	tune max_shared_receives 0
	mount_nfs vers=3
	exec 6>/mnt/nfs
	heals 1 src 20049
	check "$(cat /sys/module/svcrdma/connections/*/interrupts_lost) == 1"
	exec 6>&-
	umount /mnt
fi
tail -c 64k "$export_dir/nfs" | cmp - /tmp/block

counters=/sys/module/p9rdma/counters
modprobe p9rdma
serve_export
mount_ours "aname=$export_dir,version=9p2000.L,cache=none"
exec 6>/mnt/9p
write_block
heals 1 dst 5640
logged 'p9rdma: rdma0: an interrupt was lost'
if [[ ${soak:-} ]]; then
	lose 1 src 5640
	write_block
	eventually 30 grep 'an interrupt was lost' /tmp/p9rdmad.log
	write_block
	holds 'interrupts_lost == 1 && reconnects == 0'
	outlives_silence dst 5640 'reconnects == 1'
	logged "p9rdma: .*the device's interrupts have stopped"
	outlives_silence src 5640 'reconnects == 2'
	grep "closing: the device's interrupts have stopped" /tmp/p9rdmad.log
fi
exec 6>&-
umount /mnt
tail -c 64k "$export_dir/9p" | cmp - /tmp/block
stop_9p
