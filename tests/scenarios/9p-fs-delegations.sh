# SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
# shellcheck shell=bash disable=SC2016 # perl and the inner shells expand their own
# One guest. Our own file system answers from its cache, and yet shows what the
# kernel's 9P client, an NFS client and programs on the server have done.
# uses: p9rdma svcrdma
# runs-on: stock/mlx5
# soak-on: debug/mlx5 debug/siw

. tests/guest/p9rdmad.sh
. tests/guest/delegations.sh

line="$export_dir $server(rw,no_root_squash,insecure)"
events=/proc/sys/fs/fanotify/max_queued_events

look()
{
	(cd "$1" && ls -lR --time-style=full-iso) | sed '/^total/d'
	cat "$1"/*/file "$1/absent" 2>/dev/null || true
}

# fresh NAME: sets here and there to a new directory, which is in the cache.
fresh()
{
	here=/mnt/$1 there=$export_dir/$1
	mkdir -p "$here/sub"
	echo text >"$here/sub/file"
	cache look "$here"
}

a_second_run_asks_nothing()
{
	local before

	mkdir -p "$export_dir"/tree/{a,b}
	touch "$export_dir"/tree/a/{1..40}
	cp /usr/bin/true "$export_dir/tree/b"
	head -c 300k /dev/urandom >"$export_dir/tree/b/file"
	head -c 9000001 /dev/urandom >"$export_dir/long"
	ln -s file "$export_dir/tree/b/link"
	sleep 1.5
	ls /mnt >/dev/null
	before=$(answered)
	ls -l /mnt/tree/a >/dev/null
	check "$(answered) - $before < 10"
	cache sh -c 'ls -lR /mnt/tree; cat /mnt/tree/*/*; /mnt/tree/b/true; ls /mnt/tree/none'
	cache as 3001 cat /mnt/tree/b/file
	cmp {/mnt,"$export_dir"}/tree/b/file
	cache dd if=/mnt/long of=/tmp/long bs=2M
	cmp /tmp/long "$export_dir/long"
	check "$(counter cache_hits) > 100"
	mount_fs /run/plain nodelegations
	grep '/run/plain .*,nodelegations' /proc/mounts
	cat /run/plain/tree/a/1
	fails 1 asks_nothing cat /run/plain/tree/a/1
	umount /run/plain
}

one_users_access_is_not_anothers()
{
	fresh access
	chown 3001:3100 "$here"/sub{,/file}
	chmod 750 "$here"/sub
	chmod 600 "$here"/sub/file
	cache as 3001 sh -c "cat $here/sub/file $here/sub/absent; ls $here/sub"
	fails denied as 3002 cat "$here"/sub/file
	fails denied as 3003 stat "$here"/sub/file
	fails denied as 3003 stat "$here"/sub/absent
	fails denied as 3003 ls "$here"/sub
	fails denied setpriv --reuid 3002 --regid 3002 --clear-groups stat "$here"/sub/file
	chmod 644 "$here"/sub/file
	setfacl -m u:3002:- "$here"/sub/file
	cache as 3001 cat "$here"/sub/file
	fails denied as 3002 cat "$here"/sub/file
	chmod 000 /run/v9fs/access/sub/file
	fails denied as 3001 cat "$here"/sub/file
}

changes=('echo more >>sub/file' 'echo T | dd of=sub/file conv=notrunc' 'chmod 600 sub/file'
	'touch absent' 'mkdir new' 'ln sub/file sub/link' 'rm sub/file' 'mv sub moved'
	'touch -d 2001-01-01 sub/file')

# sees_each NAME DIRECTORY SECONDS: the changes that are made through that directory.
sees_each()
{
	local change

	mkdir -p "/mnt/$1"{0..8}/sub
	for change in "${!changes[@]}"; do
		echo text >"/mnt/$1$change/sub/file"
	done
	for change in "${!changes[@]}"; do
		cache look "/mnt/$1$change"
		(cd "$2/$1$change" && eval "${changes[change]}")
		[[ $3 != 0 ]] || look "/mnt/$1$change" >"/tmp/seen$change"
	done
	sleep "$3"
	for change in "${!changes[@]}"; do
		[[ $3 == 0 ]] || look "/mnt/$1$change" >"/tmp/seen$change"
		look "$export_dir/$1$change" | diff - "/tmp/seen$change"
	done
}

the_kernels_9p_client_recalls()
{
	sees_each v9fs /run/v9fs 0
}

programs_on_the_server_are_seen_within_a_second()
{
	sees_each local "$export_dir" 1
}

nfs_clients_are_seen_within_a_second()
{
	serve
	mkdir -p /run/nfs
	mount -t nfs -o vers=3,nolock,proto=rdma,port=20049 "$server:$export_dir" /run/nfs
	sees_each nfs /run/nfs 1
	umount /run/nfs
}

a_mapping_on_the_server_ends_the_delegation()
{
	fresh mapped
	perl -e 'open F, "+<", shift and $at = syscall 9, 0, 4, 3, 1, fileno F, 0 or die;
		close F;
		for $text (qw(AAAA BBBB CCCC)) {
			pipe R, W; syswrite W, $text; syscall 0, fileno R, $at, 4;
			sleep 1;
			`cat $ARGV[0]` eq "$text\n" or die "stale" for 1, 2;
		}' {"$there","$here"}/sub/file
}

# The server is stopped meanwhile, so that it learns of the change and the lock at once.
a_lock_shows_what_its_last_holder_did()
{
	local paused

	fresh locked
	exec 5>"$here"/lock
	paused=$(server_process)
	for round in 1 2 3; do
		cache cat "$here"/sub/file
		stop_process "$paused"
		flock "$there/lock" sh -c "echo $round >$there/sub/file"
		perl -e 'kill CONT => shift; open L, ">&=5" and flock L, 2 and open F, shift or die;
			<F> == shift or die "stale"; flock L, 8' "$paused" "$here"/sub/file $round
	done
	exec 5>&-
}

a_file_that_the_server_removes_can_still_be_read()
{
	fresh removed
	perl -e 'open F, $ARGV[0] and unlink $ARGV[1] or die; sleep 3;
		<F> eq "text\n" and (stat F)[3] == 0 or die' {"$here","$there"}/sub/file
}

# takes_at_most COUNT COMMAND...: requests, on a mount that has a lease.
takes_at_most()
{
	local before

	cache ls /mnt
	before=$(answered)
	"${@:2}"
	check "$(answered) - $before <= $1"
}

a_sole_writers_work_is_gathered()
{
	fresh gathered
	mkdir /tmp/source
	for name in {1..20}; do
		head -c $((name * 1500)) /dev/urandom >"/tmp/source/$name"
	done
	chown -R 3001:3100 /tmp/source
	tar -cf /tmp/source.tar -C /tmp source
	takes_at_most 55 tar -xf /tmp/source.tar -C "$here"
	takes_at_most 80 cp -a --no-preserve=ownership "$here"/{source,roots}
	diff -r /tmp/source "$there/roots"
	# After a chown, the ACL that cp sets is no longer known to be a mere mode.
	takes_at_most 120 cp -a "$here"/{source,copy}
	for name in source copy; do
		tar -df /tmp/source.tar -C "$there" --transform "s/^source/$name/"
	done
	takes_at_most 12 dd if=/usr/bin/perl of="$here/perl" bs=4k count=600
	cmp -n 2400k /usr/bin/perl "$there/perl"
	takes_at_most 12 perl -e 'open F, "+>", shift or die;
		flock F, 2 and flock F, 8 or die for 1 .. 200' "$here/lock"
}

# It does not close the file, as the shell would each time that it runs a command.
a_program_on_the_server_sees_gathered_writes()
{
	fresh open
	cache ls /mnt
	perl -e 'open F, ">>", $ARGV[0] and syswrite F, "one" or die;
		sleep 2; -s $ARGV[1] == 3 or die "not written back";
		syswrite F, "two"; open G, $ARGV[1] and <G> eq "onetwo" or die "stale"' {"$here","$there"}/log
}

a_full_disk_or_a_quota_refuses_the_write_itself()
{
	local disk

	new_disk ext4 8M /srv/small
	disk_options=usrquota new_disk xfs 500M /srv/limited
	xfs_quota -xc 'limit bhard=2m 3001' /srv/limited
	reload reloaded "$line" "${line/$export_dir//srv/small}" "${line/$export_dir//srv/limited}"
	for disk in small limited; do
		helper_mount /run/$disk '' /srv/$disk
		fails 'write: (No space left|Disk quota)' as 3001 perl -e 'open F, ">", shift or die;
			1 while syswrite F, "x" x 60000; $error = "$!";
			close F or die; die "write: $error\n"' /run/$disk/file
		umount /run/$disk
	done
	reload reloaded "$line"
	eventually 20 umount /srv/small
	eventually 20 umount /srv/limited
}

lost_notifications_recall_everything()
{
	local paused

	fresh flooded
	paused=$(server_process)
	stop_process "$paused"
	mkdir "$export_dir"/flood{1..1100}
	rmdir "$export_dir"/flood{1..1100}
	echo new >"$there/sub/file"
	kill -CONT "$paused"
	said 'fanotify has lost events'
	sleep 1
	[[ $(<"$here"/sub/file) == new ]]
}

the_server_shows_them()
{
	fresh shown
	rdmaxx-stat --prometheus >/tmp/metrics
	grep -E '^rdmaxx_p9rdmad_delegations\{.* [1-9]' /tmp/metrics
	grep -E '^rdmaxx_p9rdmad_recalls_total\{.* [1-9]' /tmp/metrics
	grep -E '^rdmaxx_p9rdmad_recalls_expired_total\{.* 0$' /tmp/metrics
	check "$(counter recalls) > 0"
}

a_reload_takes_access_away()
{
	fresh reloaded
	chmod 700 "$here"
	cache cat "$here"/sub/file
	reload reloaded "${line/no_root_squash/root_squash}"
	sleep 1
	fails denied cat "$here"/sub/file
	reload reloaded "$line"
}

an_idle_mount_keeps_no_request()
{
	eventually 30 grep -qx 0 "$counters/requests_in_flight"
	[[ $(</mnt/shown/sub/file) == text ]]
	cache cat /mnt/shown/sub/file
}

modprobe p9rdma
add_users
usual=$(<$events)
echo 1000 >$events
serve_lines "$line"
mount_fs /mnt
echo "$usual" >$events
helper_mount /run/v9fs v9fs
run_each a_second_run_asks_nothing one_users_access_is_not_anothers \
	the_kernels_9p_client_recalls programs_on_the_server_are_seen_within_a_second \
	nfs_clients_are_seen_within_a_second a_mapping_on_the_server_ends_the_delegation \
	a_lock_shows_what_its_last_holder_did a_file_that_the_server_removes_can_still_be_read \
	a_sole_writers_work_is_gathered a_program_on_the_server_sees_gathered_writes \
	a_full_disk_or_a_quota_refuses_the_write_itself \
	lost_notifications_recall_everything a_reload_takes_access_away the_server_shows_them \
	an_idle_mount_keeps_no_request
umount /mnt /run/v9fs
eventually 10 sh -c '[ -z "$(find /var/lib/p9rdmad/5640/*delegations -type f)" ]'
stop_9p
