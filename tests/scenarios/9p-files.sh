# SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
# shellcheck shell=bash disable=SC2016 # perl and inner shells expand their own
# One guest, with two plain mounts of p9rdmad. They behave as a local disk does.
# runs-on: stock/mlx5
# soak-on: debug/siw

. tests/guest/p9rdmad.sh

one=/run/one two=/run/two
modprobe p9rdma
add_users
serve_export
mount_ours '' $one
mount_ours '' $two

# A descriptor and a working directory stay with their files.
echo old >$one/log
exec 5<>$one/log
mv $one/log $one/log.1
echo new >$one/log
perl -e 'truncate STDIN, 1 or die' <&5
[[ $(cat "$export_dir"/log{.1,}) == onew ]]
rm $one/log.1
[[ $(stat -L -c %h,%s /dev/fd/5) == 0,1 ]]
exec 5>&-
mkdir -p $one/run/out
touch $one/run/out/{old,both}
(
	cd $one/run/out || exit
	mv $two/run $two/run.old
	mkdir -p $two/run/out
	touch $two/run/out/both
	rm ./*
)
test -e "$export_dir/run/out/both"
rmdir "$export_dir/run.old/out"

dd if=/dev/zero of=$one/direct bs=1000 count=1 oflag=direct
touch -d @5.123456789 "$export_dir/direct"
[[ $(stat -c %s,%.9Y $two/direct) == 1000,5.123456789 ]]
setfattr -n user.empty $one/direct
getfattr -n user.empty $two/direct
mknod $one/device c 259 70000
[[ $(stat -c %Hr:%Lr $two/device) == 259:70000 ]]

# A lock outlasts a child's exit and the unlocking of another range.
perl -MFcntl -e 'sub range { pack "ssx4qqix4", shift, 0, shift, 10, 0 }
	open A, "+<", $ARGV[0] and open B, "+<", $ARGV[1] or die;
	fcntl A, F_SETLK, $_ or die for range(F_WRLCK, 0), range(F_WRLCK, 20),
		range(F_UNLCK, 20);
	fork ? wait : exit;
	fcntl B, F_SETLK, $r = range(F_RDLCK, 5) and die "it was lost";
	fcntl B, F_GETLK, $r = range(F_WRLCK, 5) or die "F_GETLK: $!";
	index($r, range(F_WRLCK, 0)) and die "F_GETLK is wrong";
	fcntl B, F_SETLK, $r = range(F_WRLCK, 20) or die "it was kept"' $one/log $two/log
flock $one/log sh -c '! flock -n "$1" true && ! flock -n "$2" true' - \
	$two/log "$export_dir/log"
flock -n $two/log true

counts_right $one $two
fails 137 sqlite3 $one/db 'PRAGMA cache_size = 1; BEGIN; UPDATE t SET n = 0;
	INSERT INTO t VALUES (randomblob(100000))' '.system kill -9 $PPID'
test -s "$export_dir/db-journal"
[[ $(sqlite3 $two/db 'SELECT n FROM t') == 20 ]]

# Groups are the server's.
install -d -m 2770 -g 3100 "$export_dir/project"
as 3001 touch $one/project/mine
[[ $(stat -c %u:%g $two/project/mine) == 3001:3100 ]]
fails 'Permission denied' setpriv --reuid 3003 --regid 3100 --clear-groups \
	touch $one/project/claimed
umount $one $two

helper_mount $one
helper_mount $two
for seed in $(lasting 1 '2 3'); do
	mkdir -m 777 "$export_dir"/{local,served}"$seed"
	differential "$seed" "$(lasting 400 800)" "$export_dir/local$seed" \
		{$one,$two}"/served$seed"
	diff <(cd "$export_dir/local$seed" && getfacl -R . | sort) \
		<(cd "$export_dir/served$seed" && getfacl -R . | sort)
done
umount $one $two
stop_9p
