# SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
# shellcheck shell=bash
# One guest, as server and client. stat() writes back another process's dirty
# pages, and is interrupted while the server's disk is frozen. No byte is lost.
# runs-on: stock/mlx5
# soak-on: stock/mlx5 debug/siw

. tests/guest/9p.sh

is_writing_back()
{
	grep -q writepages "/proc/$1/stack" && (($(counter requests_in_flight)))
}

modprobe p9rdma
serve_export
head -c 1M /dev/urandom >/tmp/data
truncate -s 1M "$export_dir/file"
mount_ours cache=mmap

# shellcheck disable=SC2016 # for perl
perl -e 'open $f, "+<", "/mnt/file" or die;
	$at = syscall(9, 0, 1 << 20, 3, 1, fileno $f, 0);
	syscall(0, 0, $at, 1 << 20) == 1 << 20 or die "cannot fill the mapping: $!";
	kill STOP => $$;
	close $f or die "close: $!"' </tmp/data &
owner=$!
eventually 60 grep -q stopped "/proc/$owner/status"

if [[ $(uname -r) == 6.1.* ]]; then
	skip "the signal: this kernel's stat() writes nothing back"
else
	fsfreeze --freeze /
	trap 'fsfreeze --unfreeze /' EXIT
	# A background job would ignore the signal.
	env --default-signal=INT ls -l /mnt/file &
	lister=$!
	eventually 60 is_writing_back $lister
	kill -INT $lister
	sleep 3 # in which a faulty transport gives up the write
	trap - EXIT
	fsfreeze --unfreeze /
	fails 130 wait $lister
fi
kill -CONT $owner
wait $owner
umount /mnt
cmp /tmp/data "$export_dir/file"
