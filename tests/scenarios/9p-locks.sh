# SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
# shellcheck shell=bash disable=SC2016 # perl and inner shells expand their own
# One guest, with a mount of p9rdmad, and programs on the server. What becomes of a
# lock when its client or its server goes away.
# runs-on: stock/mlx5
# soak-on: debug/mlx5

. tests/guest/resume.sh

one=/run/one state=/run/state

# in_perl PROGRAM ARGUMENT...: with take(FILE, COMMAND, TYPE, BYTE).
in_perl()
{
	perl -MFcntl -MPOSIX=_exit -e '
		sub take { fcntl $_[0], $_[1], my $range = pack "ssx4qqix4", $_[2], 0, $_[3], 1, 0 }
	' -e "$@"
}

# The holder that is awaited never comes, and so is forgotten behind the server's back.
waiting_lockers_leave_the_mount_working()
{
	local absent=$state/locks/00000000000000000000000000000000

	touch $absent
	crash
	in_perl 'open F, "+>", $ARGV[0] or die;
		for $n (1 .. 70) { fork or _exit !take(F, F_SETLKW, F_WRLCK, $n) }
		$? and die while wait > 0' $one/crowd &
	lockers=$!
	eventually 60 sh -c '[ "$(grep -c "POSIX .*WRITE" /proc/locks)" = 70 ]'
	timeout -s KILL 20 sh -c 'echo more >"$1"' - $one/other
	kill -0 $lockers
	rm $absent
	crash
	wait $lockers
}

many_locks_are_reclaimed()
{
	local before count=$1

	before=$(counter locks_reclaimed)
	coproc holder {
		in_perl 'open F, "+>", $ARGV[0] or die;
			take(F, F_SETLK, F_WRLCK, 2 * $_) or die for 1 .. $ARGV[1];
			syswrite STDOUT, "\n"; <STDIN>' $one/many "$count"
	}
	read -r -u "${holder[0]}"
	crash
	stat $one
	dmesg | grep 'reconnected after' | tail -n 2
	check "$(counter locks_reclaimed) == $before + $count"
	check "$(grep -c OFDLCK /proc/locks) == $count"
	echo >&"${holder[1]}"
	# shellcheck disable=SC2154 # coproc sets it
	wait "$holder_PID"
}

# The client has a lock, a second descriptor and a dirty page when it is cut off.
a_lost_lock_protects_the_next_holder()
{
	local data=$export_dir/data

	echo first >"$data"
	echo other >"$export_dir/new"
	exec 8<>/mnt/data 9<>/mnt/data
	flock 9
	echo stale >&8
	mount -o remount,ro $state
	set_link down
	restart # which keeps its locks, and need not wait to find it gone
	eventually 30 grep 'locks are kept.*Read-only' "$server_log"
	fails 1 flock -n "$data" true
	mount -o remount,rw $state
	flock -w 30 "$data" sh -c 'echo right >"$1" && sync "$1"' - "$data"
	set_link up

	fails 'Input/output error' perl -MIO::Handle -e 'STDIN->sync or die "$!\n"' <&8
	logged 'lost a lock'
	fails 'Input/output error' perl -e 'truncate STDIN, 0 or die "$!\n"' <&8
	fails 'Input/output error' perl -e 'truncate shift, 0 or die "$!\n"' /mnt/data
	fails 'Input/output error' tee /mnt/data </dev/null
	fails 'Input/output error' mv /mnt/new /mnt/data
	fails 'Input/output error' rm /mnt/data
	mv /mnt/new /mnt/newer
	exec 9>&-
	fails 'Input/output error' tee -a /mnt/data </dev/null
	exec 8>&-
	[[ $(<"$data") == right ]]
	eventually 10 flock /mnt/data sh -c 'echo again >>/mnt/data'
	umount /mnt
	[[ $(xargs <"$data") == 'right again' ]]
}

crossmnt_changes_no_lock()
{
	echo "$export_dir $server(crossmnt,rw,insecure,no_root_squash)" >"$exports"
	serve_9p --exports-file "$exports"
	mount_ours
	flock -x /mnt/lock sh -c '! flock -n -s "$1" true' - "$export_dir/lock"
	umount /mnt
	stop_9p
}

modprobe p9rdma reconnect_timeout_s=90
mkdir -p $state
mount -t tmpfs state $state
service_options=(--state-dir "$state" --lease 2)
start_service
mount_ours locktimeout=1 $one
waiting_lockers_leave_the_mount_working
[[ ! ${soak:-} ]] || many_locks_are_reclaimed 10000
umount $one
mount_ours cache=mmap
a_lost_lock_protects_the_next_holder
stop_service
umount $state
crossmnt_changes_no_lock
