# SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
# shellcheck shell=bash disable=SC2016 # perl expands its own
# One guest, on our own file system. What a call costs in requests, how many are in
# flight, what the server does by itself, and file handles.
# runs-on: stock/mlx5

. tests/guest/p9rdmad.sh

modprobe p9rdma
head -c 8M /dev/urandom >"$export_dir/large"
new_disk xfs 300M "$export_dir/xfs"
new_disk ext4 8M "$export_dir/small" -m 0
trap 'umount -l "$export_dir"/{xfs,small}' EXIT
serve_lines "$export_dir $server(rw,no_root_squash,crossmnt)"
mount_fs /mnt
mount_fs /run/two

is_idle()
{
	eventually 20 grep -qx 0 "$counters/requests_in_flight"
}

# takes COUNT PERL: so many requests, those for closing among them.
takes()
{
	local before

	is_idle
	before=$(counter requests)
	perl -e "$2 or die \$!"
	is_idle
	check "$(counter requests) - $before == $1"
}

a_lookup_and_an_open_are_one_request()
{
	local open='($fd = syscall 2, $name = "/mnt/file", 66, 0644) > 0'

	for _ in created cached; do
		takes 2 "$open"
	done
	takes 3 "$open"' and syscall(0, $fd, $room = " " x 99999, 99999) == 0'
	takes 3 "$open"' and syscall(1, $fd, $text = "text", 4) == 4'
	takes 3 '$fd = syscall 2, $name = "/mnt", 0200000;
		syscall 217, $fd, $room = " " x 9999, 9999 and !syscall 217, $fd, $room, 9999'
}

# keeps_in_flight COUNT COMMAND...: once the file is open, and the server is stopped.
keeps_in_flight()
{
	local job paused

	paused=$(server_process)
	rm -f /tmp/{go,stopped}
	"${@:2}" &
	job=$!
	eventually 60 test -e /tmp/go
	stop_process "$paused"
	touch /tmp/stopped
	eventually 60 sh -c "[ \$(cat $counters/requests_in_flight) -ge $1 ]" ||
		{ kill -CONT "$paused"; false; }
	kill -CONT "$paused"
	pkill -x fio || true
	wait $job
}

at_depth_16()
{
	local before

	before=$(counter requests_placed)
	(
		eventually 60 sh -c "[ \$(cat $counters/requests_placed) -gt $before ]"
		touch /tmp/go
	) &
	fio --name=deep --filename=/mnt/large --ioengine="$1" --rw="$2" --direct=1 \
		--iodepth=16 --bs=16k --time_based --runtime=200 --thread --minimal >/dev/null ||
		check "$? == 128" # it was told to end
}

one_process_has_many_in_flight()
{
	local pause='open F, ">/tmp/go"; sleep 1 until -e "/tmp/stopped";' before

	before=$(counter zero_copy_bytes)
	keeps_in_flight 16 at_depth_16 libaio randread
	keeps_in_flight 16 at_depth_16 libaio randwrite
	keeps_in_flight 16 at_depth_16 io_uring randread
	keeps_in_flight 8 perl -e 'open L, "/mnt/large";'"$pause"'
		sysread(L, $_, 8 << 20) == 8 << 20 or die'
	check "$(counter zero_copy_bytes) - $before >= 8 << 20"
	keeps_in_flight 4 perl -e 'open L, "/mnt/large";
		$at = syscall 9, 0, 8 << 20, 1, 1, fileno L, 0;'"$pause"'
		!syscall 221, fileno L, 0, 4 << 20, 3 or die'
}

waits_quietly()
{
	local before

	before=$(counter requests)
	sleep 2
	(($(counter requests) == before && $(counter requests_in_flight) == 1))
}

a_waiter_for_a_lock_does_not_poll()
{
	local waiter

	exec 5>/run/two/lock
	flock 5
	flock /mnt/lock true 5>&- &
	waiter=$!
	eventually 30 waits_quietly
	exec 5>&-
	wait $waiter
}

the_server_copies_and_clones()
{
	local before

	cp "$export_dir/large" "$export_dir/xfs"
	before=$(counter rdma_read_bytes)
	cp --reflink=never /mnt/large /mnt/through
	check "$(counter rdma_read_bytes) == $before + (8 << 20)"
	cp /mnt/large /mnt/copy
	cp --reflink=always /mnt/xfs/{large,clone}
	check "$(counter rdma_read_bytes) == $before + (8 << 20)"
	cmp "$export_dir"/{large,copy}
	cmp "$export_dir"/{large,xfs/clone}
}

close_reports_a_mapped_page_that_was_not_stored()
{
	fails 'close: No space left' perl -e 'open F, "+>", "/mnt/small/full" and
		truncate F, 16 << 20 and $at = syscall 9, 0, 16 << 20, 3, 1, fileno F, 0;
		open Z, "/dev/zero"; syscall(0, fileno Z, $at, 16 << 20) == 16 << 20 or die;
		close F or die "close: $!\n"'
}

# by_handle FILE: prints what the handle in that file opens, and its contents.
by_handle()
{
	perl -e 'open H, shift and read H, $handle, 999 and open M, "/mnt" or die;
		($fd = syscall 304, fileno M, $handle, 0) > 0 or die "$!\n";
		open F, "<&=$fd"; print readlink "/proc/self/fd/$fd", " ", <F>' "$1"
}

a_handle_outlasts_its_mount_and_a_rename()
{
	local name

	mkdir -p /mnt/a/b/c
	echo text >/mnt/a/b/file
	for name in c file; do
		perl -e '$handle = pack "LLx128", 128, 0;
			syscall 303, -100, $name = shift, $handle, $id = "    ", 0 and die $!;
			print $handle' /mnt/a/b/$name >/tmp/$name
	done
	umount /mnt
	mv "$export_dir"/{a,moved}
	mount_fs /mnt
	[[ $(by_handle /tmp/c) == '/mnt/moved/b/c ' ]]
	[[ $(by_handle /tmp/file) == *' text' ]]
	rm -r /mnt/moved
	eventually 20 fails Stale by_handle /tmp/file
	for length in 0 1 113 255; do
		perl -e 'read STDIN, $_, 999; substr $_, 8, 1, chr shift; print' $length \
			</tmp/c >/tmp/forged
		fails Stale by_handle /tmp/forged
	done
}

direct_io_says_what_it_needs()
{
	[[ $(perl -e 'syscall 332, -100, $name = "/mnt/large", 0, 0x2000, $_ = " " x 256;
		print join ",", unpack "x152LL"') == 512,512 ]]
}

the_servers_labels_stay_there()
{
	local name

	for name in user.a security.selinux user.z; do
		setfattr -n $name -v text "$export_dir/file"
	done
	[[ $(getfattr -m - /mnt/file 2>/dev/null | xargs) == '# file: mnt/file user.a user.z' ]]
	fails 'not supported' getfattr -n security.selinux /mnt/file
}

nosuid_holds()
{
	add_users
	install -m 4755 /usr/bin/id /mnt/id
	[[ $(as 3001 /mnt/id -u) == 0 ]]
	mount -i -o remount,nosuid /run/two
	[[ $(as 3001 /run/two/id -u) == 3001 ]]
}

run_each a_lookup_and_an_open_are_one_request one_process_has_many_in_flight \
	a_waiter_for_a_lock_does_not_poll the_server_copies_and_clones \
	close_reports_a_mapped_page_that_was_not_stored nosuid_holds \
	a_handle_outlasts_its_mount_and_a_rename direct_io_says_what_it_needs \
	the_servers_labels_stay_there
umount /mnt /run/two
stop_9p
