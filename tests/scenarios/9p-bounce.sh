# SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
# shellcheck shell=bash
# Two guests, and a client whose DMA all goes through bounce buffers. Those lose the
# offset within a page, and a large request must still be one message.
#
#   client 192.0.2.2 --- 192.0.2.1 p9rdmad
#
# pair-on: stock/mlx5+mlx5-bounce
# soak-pair-on: debug/mlx5+mlx5-bounce

. tests/guest/9p.sh

as_server()
{
	serve_export
	eventually 200 test -e "$export_dir/finished"
	# Or the client would wait for the server to come back.
	eventually 60 sh -c 'tail -n 1 /tmp/p9rdmad.log | grep unmounted'
	stop_9p
}

as_client()
{
	modprobe p9rdma
	eventually 120 mount_9p
	umount /mnt
	# That forgets the errors of the attempts before the server was up.
	unload p9rdma
	modprobe p9rdma
	mount_ours msize=1048600
	# shellcheck disable=SC2016 # for perl
	perl -e 'open my $f, "+>", "/mnt/ragged" or die;
		my ($out, $in) = (pack("N*", 1 .. 250000), "");
		syswrite($f, $out, 999000, 100) == 999000 or die;
		sysseek $f, 0, 0;
		sysread($f, $in, 999000, 7) == 999000 or die;
		substr($in, 7) eq substr($out, 100, 999000) or die "wrong bytes"'
	check "$(counter requests_placed) == 2 && $(counter requests) < 20"
	verify_io --bsrange=61-1m --bs_unaligned=1 --size=4m --numjobs=4
	fails 1 grep -rvx 0 /sys/module/p9rdma/errors
	touch /mnt/finished
	umount /mnt
}
