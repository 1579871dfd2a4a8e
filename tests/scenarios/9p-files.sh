# SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
# shellcheck shell=bash disable=SC2016 # inner shells expand their own
# One guest, with two mounts of p9rdmad. SQLite outlives a kill, and random
# operations give what they give on a local disk.
# runs-on: stock/mlx5
# soak-on: debug/siw
# limit: 2000

. tests/guest/p9rdmad.sh

one=/run/one two=/run/two
modprobe p9rdma
add_users
serve_export
mount_ours '' $one
mount_ours '' $two

# The server's own disk would refuse this length.
dd if=/dev/zero of=$one/direct bs=1000 count=1 oflag=direct
check "$(stat -c %s $two/direct) == 1000"

counts_right $one $two
fails 137 sqlite3 $one/db 'PRAGMA cache_size = 1; BEGIN; UPDATE t SET n = 0;
	INSERT INTO t VALUES (randomblob(100000))' '.system kill -9 $PPID'
test -s "$export_dir/db-journal"
[[ $(sqlite3 $two/db 'SELECT n FROM t') == 20 ]]
umount $one $two

helper_mount $one v9fs
helper_mount $two v9fs
# These seeds leave an ACL to compare.
for seed in $(lasting 1 '3 4'); do
	agrees_with_disk "$seed" "$(lasting 400 800)" $one $two
	grep '^user:300[1-3]:' "/tmp/served$seed"
done
umount $one $two
stop_9p
