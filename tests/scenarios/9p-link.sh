# SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
# shellcheck shell=bash
# Two guests, and a link that loses packets and then falls silent.
#
#   client 192.0.2.2 --- 192.0.2.1 p9rdmad
#
# pair-on: stock/mlx5+rxe
# soak-pair-on: debug/siw
# soak-pair-on: arm64-64k/card+stock/card stock/card+arm64-64k/card

. tests/guest/9p.sh
. tests/guest/netem.sh

as_server()
{
	lose 1%
	serve_export --port 5641
	second=$daemon
	# Not the usual port, where the client could find the last scenario's server.
	serve_export --port 5642
	eventually 200 test -e "$export_dir/stall"
	lost_some
	kill -STOP "$(server_process)"
	touch "$export_dir/ready"
	eventually 200 test -e "$export_dir/finished"
	kill -CONT "$(server_process)"
	stop_9p
	daemon=$second stop_9p
}

# With no new connection, which would hide a fault.
outlasts_loss()
{
	local before

	before=$(counter zero_copy_bytes)
	lose 1%
	verify_io --bsrange=61-1m --bs_unaligned=1 --size=4m --numjobs=2
	lost_some
	zero_copied "> $before + (4 << 20)"
	check "$(counter connections_lost) == 0 && $(counter reconnects) == 0"
}

as_client()
{
	modprobe p9rdma
	eventually 120 mount_9p port=5642,msize=1048600
	outlasts_loss
	umount /mnt
	# This mount is to end with its connection.
	echo 0 >/sys/module/p9rdma/parameters/reconnect_timeout_s
	mount_ours port=5642,msize=1048600
	outlasts_loss

	# The request has arrived, so that only a probe can tell.
	mount_ours port=5641 /run/second
	touch /run/second/stall
	eventually 30 test -e /run/second/ready
	umount /run/second
	stat /mnt/anything &
	eventually 30 grep -qvx "$(counter probes)" "$counters/probes"
	sleep 1
	lose 100%
	all_fail_within 60 $!
	last_logged 'connection lost: the link'
	lost_some
	umount /mnt
	eventually 60 mount_9p port=5641
	touch /mnt/finished || true # the server may be gone before the close
}
