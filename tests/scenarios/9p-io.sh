# SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
# shellcheck shell=bash
# One guest, as server and client. The same work through each pairing of client
# and server, in each cache mode. The legacy server gives every file version 0,
# which without ignoreqv turns the caches off.
# runs-on: stock/mlx5
# soak-on: debug/siw
# soak-on: arm64-4k/card arm64-64k/card clang/card debug/mlx5-no-dma-debug

. tests/guest/9p.sh

tar -cf /tmp/tree.tar -C /usr/share base-files
head -c 1300007 /dev/urandom >/tmp/odd

# caches MODE: what is written stays on the client for a while, if that mode says so.
caches()
{
	exec 5>/mnt/cached
	echo data >&5
	# Linux 6.1 caches only mappings in that mode.
	if [[ $1 == none || $1/$(uname -r) == mmap/6.1.* ]]; then
		test -s "$export_dir/cached"
	else
		fails 1 test -s "$export_dir/cached"
	fi
	exec 5>&-
	# Nor does it write back on a close.
	[[ $1/$(uname -r) != loose/6.1.* ]] || sync
	grep -x data "$export_dir/cached"
}

# work MOUNT-COMMAND OPTIONS CACHE-MODES
work()
{
	local cache

	for cache in $3; do
		"$1" "cache=$cache,$2"
		caches "$cache"
		verify_io --bsrange=61-300k --bs_unaligned=1 --size=1m --numjobs=2
		[[ $cache != mmap ]] || verify_io --ioengine=mmap --bs=36k --size=360k
		tar -xf /tmp/tree.tar -C /mnt
		dd if=/tmp/odd of=/mnt/odd bs=1100003 seek=4093B status=none
		# Again, so that what is compared comes from the server.
		umount /mnt
		"$1" "cache=$cache,$2"
		diff -r --no-dereference /usr/share/base-files /mnt/base-files
		dd if=/mnt/odd bs=1048577 skip=4093B status=none | cmp /tmp/odd
		cmp -i 0:4093 /tmp/odd "$export_dir/odd"
		umount /mnt
		rm -r "${export_dir:?}"/*
	done
}

all='none loose mmap'
modprobe p9rdma
serve_export
work mount_ours msize=1048600 "$all"
check "$(counter mounts_extended) == 6"
zero_copied '> 6 << 20'
stop_9p

start_faulty legacy
work mount_faulty ignoreqv "$(lasting 'none mmap' "$all")"
stop_faulty
check "$(counter mounts_extended) == 6 && $(counter connections_lost) == 0"
logged 'lowering msize to 65536'
unload p9rdma

modprobe 9pnet_rdma
serve_export
work mount_in_tree access=client "$(lasting loose "$all")"
stop_9p
