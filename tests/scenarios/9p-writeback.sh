# SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
# shellcheck shell=bash
# One guest, as server and client. stat() writes back another process's dirty
# pages, and is interrupted while the server's disk is frozen. No byte is lost.
# runs-on: stock/mlx5
# soak-on: stock/mlx5 debug/siw

. tests/guest/9p.sh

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

freeze_for 5
timeout -s INT 1.5 ls -l /mnt/file || check "$? == 124"
wait "$thaw"
kill -CONT $owner
wait $owner
umount /mnt
cmp /tmp/data "$export_dir/file"
