# SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
# shellcheck shell=bash disable=SC2016 # perl and inner shells expand their own
# One guest, with two mounts of p9rdmad, and programs on the server. Whose a lock is,
# and what becomes of it when its client or its server goes away.
# runs-on: stock/mlx5
# soak-on: debug/mlx5

. tests/guest/resume.sh

one=/run/one two=/run/two state=/run/state

# in_perl PROGRAM ARGUMENT...: with take(), ask(), in_child() and is_free().
in_perl()
{
	perl -MFcntl=:DEFAULT,:flock -MPOSIX=_exit -e '
		use constant { OFD_GETLK => 36, OFD_SETLK => 37 };
		sub range { pack "ssx4qqix4", $_[0], 0, $_[1], 1, 0 }
		sub take { fcntl $_[0], $_[1], my $range = range(@_[2, 3]) }
		sub ask { fcntl $_[0], $_[1], my $range = range(@_[2, 3]) or die; unpack "s", $range }
		sub in_child { fork or _exit !$_[0]->(); wait; !$? }
		sub is_free { ask(OTHER, F_GETLK, F_WRLCK, shift) == F_UNLCK }' -e "$@"
}

an_flock_is_its_description_s()
{
	exec 9>>$one/lock
	flock 9
	fails 1 flock -n $two/lock true
	fails 1 flock -n "$export_dir/lock" true
	flock -n 9
	flock -u 9
	flock -n $two/lock true
	flock -s 9
	flock -n -s $two/lock true
	fails 1 flock -n $two/lock true
	exec 9>&-
	flock -n $two/lock true

	echo 0 >"$export_dir/count"
	for mount in $one $two; do
		for _ in $(seq "$(lasting 4 20)"); do
			(flock 9 && echo $(($(<"$mount/count") + 1)) >"$mount/count") \
				9>>"$mount/lock"
		done &
		counting+=($!)
	done
	wait "${counting[@]}"
	check "$(<"$export_dir/count") == 2 * $(lasting 4 20)"
}

each_close_ends_only_its_own_locks()
{
	echo text >"$export_dir/ranges"
	in_perl 'open A, "+<", $ARGV[0] and open B, "+<", $ARGV[0] and
			open OTHER, "+<", $ARGV[1] or die;
		take(A, F_SETLK, F_WRLCK, 0) and take(A, OFD_SETLK, F_WRLCK, 1) or die;
		ask(A, OFD_GETLK, F_WRLCK, 1) == F_UNLCK or die "it is in its own way";
		in_child(sub { close A }) or die;
		is_free($_) and die "a child ended $_" for 0, 1;
		close B;
		is_free(0) or die "a close kept a record lock";
		is_free(1) and die "a close ended an OFD lock";
		in_child(sub { take(A, OFD_SETLK, F_UNLCK, 1) }) or die;
		is_free(1) or die "a child could not unlock";

		# Each of these closes is an unlock that must not undo the next lock.
		take(A, OFD_SETLK, F_WRLCK, 9) or die;
		$closer = fork or do { open my $copy, "<&", A while 1 };
		for (1 .. 100) {
			take(A, OFD_SETLK, F_WRLCK, 1) and !is_free(1) or die "it was undone";
			take(A, OFD_SETLK, F_UNLCK, 1) or die;
		}
		kill KILL => $closer and wait;

		# Here a description ends with no close: when its mapping does.
		open B, "<", $ARGV[0] or die;
		$mapping = syscall 9, 0, 4096, 1, 2, fileno B, 0;
		$mapping != -1 and close B and take(A, F_SETLK, F_WRLCK, 0) or die;
		syscall(11, $mapping, 4096) == 0 or die;
		is_free(0) and die "munmap() ended a record lock"' $one/ranges $two/ranges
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

an_unlock_follows_the_cached_writes()
{
	exec 9<>/mnt/cached
	flock 9
	echo one >&9
	flock -u 9
	[[ $(<"$export_dir/cached") == one ]]
	flock 9
	echo two >&9
	exec 9>&-
	[[ $(flock -n "$export_dir/cached" xargs -a "$export_dir/cached") == 'one two' ]]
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
mount_ours locktimeout=1 $two
an_flock_is_its_description_s
each_close_ends_only_its_own_locks
umount $two
waiting_lockers_leave_the_mount_working
[[ ! ${soak:-} ]] || many_locks_are_reclaimed 10000
umount $one
mount_ours cache=mmap
an_unlock_follows_the_cached_writes
a_lost_lock_protects_the_next_holder
stop_service
umount $state
crossmnt_changes_no_lock
