# SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
# shellcheck shell=bash
# Two guests. A client that has a file in its cache is cut off, and a mount on the
# server changes that. The second time, the server crashes first. Then it is cut off with
# writes that it has gathered.
#
#   client 192.0.2.2 --- 192.0.2.1 p9rdmad, and a mount
#
# pair-on: stock/mlx5+rxe
# soak-pair-on: debug/siw

. tests/guest/resume.sh
. tests/guest/delegations.sh
. tests/guest/netem.sh

as_server()
{
	local round start

	modprobe p9rdma
	echo old | tee "$export_dir"/file{1,2}
	start_service
	mount_fs /mnt nodelegations
	for round in 1 2; do
		eventually 200 test -e "$export_dir/cached$round"
		sleep 2
		((round == 1)) || crash
		start=$(now_ms)
		echo new >/mnt/file$round
		check "$(now_ms) - $start > 2000 && $(now_ms) - $start < 15000"
	done
	grep '192.0.2.2.*did not answer a recall' "$server_log"
	grep 'had delegations, and has not come back' "$server_log"

	# One that does come back holds nobody up for long.
	eventually 200 test -e "$export_dir/cached3"
	crash
	start=$(now_ms)
	echo newer >/mnt/file1
	check "$(now_ms) - $start < 9000"
	touch "$export_dir/changed"

	eventually 200 test -e "$export_dir/writing"
	sleep 3
	start=$(now_ms)
	flock /mnt/wanted sh -c 'echo new >/mnt/wanted'
	check "$(now_ms) - $start > 2000 && $(now_ms) - $start < 15000"
	eventually 200 test -e "$export_dir/finished"
	[[ $(cat "$export_dir"/{wanted,unwanted}) == $'new\nlate' ]]
	grep '192.0.2.2.*refused its late writes' "$server_log"
	umount /mnt
	sleep 2
	stop_service
}

# Prints for how many milliseconds it was given the old contents.
# shellcheck disable=SC2016 # for perl
read_until_new()
{
	perl -e 'sub now { open U, "/proc/uptime"; <U> * 1000 }
		for ($last = $start = now; ; select undef, undef, undef, 0.1) {
			open F, $ARGV[0] or die;
			last if <F> ne "old\n";
			close F;
			$last = now;
		}
		print int $last - $start' "$1"
}

# The writer keeps its files open, and waits for each step on its input.
# shellcheck disable=SC2016 # for perl
write_while_cut_off()
{
	{
		eventually 60 test -e /tmp/opened
		touch /mnt/writing
		lose 100%
		echo
		sleep 24
		lost_some
	} | perl -e 'open W, ">/mnt/wanted" and open U, ">/mnt/unwanted" and open O, ">/tmp/opened" or die;
		sysread STDIN, $_, 1;
		syswrite W, "late\n" and syswrite U, "late\n" or die;
		close U and !close W and $!{EIO} or die'
}

as_client()
{
	local round reader

	modprobe p9rdma
	eventually 120 mount_fs /mnt
	for round in 1 2; do
		cache cat /mnt/file$round
		touch /mnt/cached$round
		lose 100%
		read_until_new /mnt/file$round >/tmp/lasted &
		reader=$!
		date -s '1 hour ago'
		sleep 22
		date -s '1 hour'
		lost_some
		wait $reader
		check "$(</tmp/lasted) <= 10000"
	done
	cache cat /mnt/file1
	touch /mnt/cached3
	eventually 60 test -e /mnt/changed
	[[ $(</mnt/file1) == newer ]]
	cache cat /mnt/file1
	write_while_cut_off
	last_logged 'writes that were gathered have not reached their file'
	touch /mnt/finished
	umount /mnt
}
