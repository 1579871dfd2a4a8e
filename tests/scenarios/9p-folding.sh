# SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
# shellcheck shell=bash disable=SC2016 # perl expands its own
# One guest, on the kernel's 9P client. What a call costs in round trips, and that what
# saves them hides no change on the server.
# runs-on: stock/mlx5 debug/siw
# soak-on: stock-6.1/mlx5 stock-7.3/mlx5

. tests/guest/p9rdmad.sh

modprobe p9rdma
add_users
mount -t tmpfs tmpfs "$export_dir"
mkdir -p "$export_dir/a/b/c"
echo old | tee "$export_dir"/{file,a/b/c/file}
serve_export
mount_ours
mount_ours access=client,posixacl /run/acls

# takes LEAST[-MOST] PERL: so many requests each time, on both mounts. A guest that is
# held up sends some clunks by themselves.
takes()
{
	local before mount taken times=40

	for mount in /mnt /run/acls; do
		rm -rf "$export_dir"/new*
		before=$(counter requests)
		(cd $mount && perl -e "for (1..$times) { $2 or die \$! }")
		taken=$(($(counter requests) - before))
		check "$taken >= ${1%-*} * $times && $taken < (${1#*-} + 1) * $times"
	done
}

a_call_takes_few_round_trips()
{
	local create='($fd = syscall 2, $name = "new$_", 65, 0644) > 0'
	local write='syscall(1, $fd, $text = "text", 4) == 4' close='!syscall 3, $fd'

	takes 5 'stat "a/b/c/file"'
	takes 3 '($fd = syscall 2, $name = "file", 0) > 0 and
		syscall(0, $fd, $room = "    ", 4) == 4 and '"$close"
	# With CONFIG_9P_FS_SECURITY, the first write asks for the file's capabilities.
	takes 3-4 "$create and $write and $close"
	takes 5-6 "$create and $write and $write and $write and $close"
	takes 2 'mkdir "new$_"'
}

each_call_sees_the_last_change()
{
	perl -e 'for $size (1..100) {
		truncate "$ARGV[0]/file", $size or die $!;
		-s "$_/file" == $size or die "an old size" for "/mnt", "/run/acls";
		mkdir "/mnt/made" and rmdir "$ARGV[0]/made" or die $!;
		symlink "x", "/mnt/link" and unlink "$ARGV[0]/link" or die $!;
		lstat "/mnt/$_" and die "an old $_" for "link", "made";
	}' "$export_dir"
}

an_acl_is_obeyed()
{
	chmod 644 "$export_dir/file"
	as 3001 test -r /run/acls/file
	setfacl -m u:3001:- "$export_dir/file"
	fails 1 as 3001 test -r /run/acls/file
	setfacl -d -m u:3001:r "$export_dir/a"
	getfacl -n /run/acls/a | grep -qx default:user:3001:r--
}

# The client has stopped asking by then.
a_write_removes_privileges_that_came_later()
{
	local capability=0x0100000200040000000000000000000000000000

	install -m 777 /dev/null "$export_dir/program"
	as 3001 sh -ec 'exec >/mnt/program; echo first
		until [ -u "$1" ]; do sleep 0.1; done; echo second' - "$export_dir/program" &
	eventually 20 test -s "$export_dir/program"
	setfattr -n security.capability -v $capability "$export_dir/program"
	chmod 4777 "$export_dir/program"
	wait $!
	[[ $(stat -c %a "$export_dir/program") == 777 ]]
	fails 'No such attribute' getfattr -n security.capability "$export_dir/program"
}

an_idle_mount_lets_go_of_its_files()
{
	cat /mnt/a/b/c/file
	eventually 10 fails 1 sh -c "ls -l /proc/$(server_process)/fd | grep /a/b"
}

run_each a_call_takes_few_round_trips each_call_sees_the_last_change an_acl_is_obeyed \
	a_write_removes_privileges_that_came_later an_idle_mount_lets_go_of_its_files
umount /mnt /run/acls
stop_9p
umount "$export_dir"
