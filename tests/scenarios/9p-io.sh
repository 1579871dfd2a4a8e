# SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
# shellcheck shell=bash
# One guest, as server and client. The same work through each pairing of client
# and server, in each cache mode.
# runs-on: stock/rxe
# soak-on: debug/siw

. tests/guest/9p.sh

tar -cf /tmp/tree.tar -C /usr/share base-files
head -c 1300007 /dev/urandom >/tmp/odd

# work MOUNT-COMMAND OPTIONS
work()
{
	local cache

	for cache in none loose mmap; do
		"$1" "cache=$cache,$2"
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

modprobe p9rdma
serve_export
work mount_ours msize=1048600
check "$(counter mounts_extended) == 6"
zero_copied '> 6 << 20'
stop_9p

start_faulty legacy
work mount_faulty access=client
stop_faulty
check "$(counter mounts_extended) == 6 && $(counter connections_lost) == 0"
logged 'lowering msize to 65536'
unload p9rdma

modprobe 9pnet_rdma
serve_export
work mount_in_tree access=client
stop_9p
