# SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
# shellcheck shell=bash
# One guest. p9rdmad's exports on disks of their own: full, frozen, unmounted, and
# with other file systems below them.
# runs-on: stock/mlx5

. tests/guest/p9rdmad.sh

disk=/run/disk

# server_holds COUNT: so many of the requests of /mnt have no reply.
server_holds()
{
	local options

	options=$(findmnt -no FS-OPTIONS -M /mnt)
	(($(<"/sys/module/p9rdma/mounts/${options##*=}/requests_in_flight") == $1))
}

modprobe -a p9rdma quota_v2
add_users
# This gives the fsid a lower half with its top bit set.
new_disk ext4 16M $disk -m 30 -O quota -U 00000080-0100-0000-0000-000000000000
mount -o remount,usrquota $disk
trap 'fsfreeze --unfreeze $disk; umount -lR $disk' ERR
printf '%s\n' "$disk $server(rw,no_root_squash)" "$export_dir $server(rw)" >"$exports"
serve_9p --exports-file "$exports"
helper_mount /mnt '' $disk
[[ $(stat -f -c %i,%b,%S /mnt) == "$(stat -f -c %i,%b,%S $disk)" ]]

# Quotas and reserved blocks hold, but not against root.
quotaon $disk || true # it may be on already
setquota 3002 0 1024 0 0 $disk
fails 'quota exceeded' as 3002 dd if=/dev/zero of=/mnt/quota bs=1M count=2 oflag=direct
fails 'No space left' as 3001 dd if=/dev/zero of=/mnt/full bs=1M oflag=direct
check "$(stat -f -c '%f * %S' $disk) > 4 << 20"
dd if=/dev/zero of=/mnt/reserve bs=1M count=2 oflag=direct
rm /mnt/{quota,full,reserve}

# Writers who fill a mount's credits on a frozen disk hold up no other mount. Each
# has a directory, as the client creates only one file at a time in each.
helper_mount /run/other
helper_mount /run/same '' $disk
echo data >$disk/file
mkdir $disk/{1..33}
fsfreeze --freeze $disk
writers=()
for i in {1..33}; do
	echo "$i" >"/mnt/$i/file" &
	writers+=($!)
done
eventually 60 server_holds 32
timeout 20 ls /run/other
timeout 20 stat /run/same/file
server_holds 32
fsfreeze --unfreeze $disk
for pid in "${writers[@]}"; do
	wait "$pid"
done
seq 33 | cmp - <(cat $disk/{1..33}/file)
umount /run/other /run/same

# A disk is busy while it is mounted from, and afterwards wholly free.
device=$(findmnt -no SOURCE $disk)
fails 'busy' umount $disk
umount /mnt

# Subvolumes and mounts below an export. Each numbers its inodes from the start.
new_disk btrfs 128M $disk/btrfs
for name in . a b; do
	[[ $name == . ]] || btrfs -q subvolume create "$disk/btrfs/$name"
	echo "$name" >"$disk/btrfs/$name/file"
done
helper_mount /mnt '' $disk
fails 1 test -e /mnt/btrfs/file
umount /mnt
reload reloaded "$disk $server(crossmnt)"
helper_mount /mnt cache=loose $disk
[[ $(stat -c %i $disk/btrfs/{.,a,b}/file | uniq | wc -l) == 1 ]]
[[ $(stat -c %i /mnt/btrfs/{.,a,b}{,/file} /mnt | sort -u | wc -l) == 7 ]]
[[ $(cat /mnt/btrfs/{.,a,b}/file | xargs) == '. a b' ]]
fails 'busy' umount $disk/btrfs
umount /mnt
eventually 10 umount $disk/btrfs
eventually 10 umount $disk
eventually 10 fails 1 test -e "/sys/fs/ext4/${device##*/}"
stop_9p
