# SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
# shellcheck shell=bash disable=SC2016 # perl expands its own
# One guest. A program that has too little memory swaps to our own file system, and
# loses nothing when the server crashes. A file that could lose a page is refused.
# runs-on: stock/mlx5

. tests/guest/resume.sh

group=/run/groups/small

# It fills 48 MiB with numbers, and checks them twice.
outgrow_memory()
{
	echo $BASHPID >$group/cgroup.procs
	exec perl -e 'sub page { pack("N", $_[0]) x 1000 }
		$pages[$_] = page $_ for 0 .. 12000;
		open F, ">/tmp/filled";
		$pages[$_] eq page $_ or die "page $_ is wrong" for 0 .. 12000, 0 .. 12000'
}

# swapon(8) would make checks of its own.
is_refused()
{
	fails 'Invalid argument' perl -e 'syscall 167, $name = "/mnt/swap", 0 and die $!'
}

modprobe p9rdma
mkdir -p ${group%/*}
mount -t cgroup2 none ${group%/*}
echo +memory >${group%/*}/cgroup.subtree_control
# The first one patches the allocator, and an emulated CPU can run a stale breakpoint.
echo 0 | tee /sys/devices/system/cpu/cpu[1-9]*/online
mkdir $group
echo 1 | tee /sys/devices/system/cpu/cpu[1-9]*/online
echo 16M >$group/memory.max
start_service
mount_fs /mnt

# Its first page is cached before it is a swap file's.
install -m 600 /dev/null /mnt/swap
fallocate -l 96M /mnt/swap
is_refused
mkswap -q /mnt/swap
swapon /mnt/swap
fails 'Text file busy' cp --reflink=always /mnt/swap /mnt/clone
outgrow_memory &
program=$!
eventually 200 test -e /tmp/filled
crash
wait $program
check "$(counter rdma_read_bytes) + $(counter sent_bytes) > 32 << 20"
swapoff /mnt/swap

fallocate --punch-hole -o 1M -l 1M /mnt/swap
is_refused
last_logged 'cannot swap to a file that has holes'
umount /mnt
stop_service

service_options=(--async)
start_service
mount_fs /mnt
fallocate -l 96M /mnt/swap
is_refused
last_logged 'cannot swap to a file on an async export'
umount /mnt
stop_service
rmdir $group
umount ${group%/*}
