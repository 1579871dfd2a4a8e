# SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
# shellcheck shell=bash disable=SC2016 # perl expands its own
# One guest. p9rdmad's disk loses what was not synced. A sync export keeps all that
# it answered, and on an async one each process that lost data is told.
# runs-on: stock/mlx5

. tests/guest/resume.sh

disk=/run/disk image=/tmp/image
modprobe -a p9rdma loop
printf '%s\n' "$disk/sync $server(rw,no_root_squash)" \
	"$disk/async $server(rw,no_root_squash,async)" >"$exports"
service_options=(--exports-file "$exports")

# A new disk is allowed no dirty pages, so each periodic writeback would take them all.
periodic=$(sysctl -n vm.dirty_writeback_centisecs)
sysctl -q vm.dirty_writeback_centisecs=0
trap 'sysctl -q vm.dirty_writeback_centisecs="$periodic"' EXIT

# The journal is committed only on demand.
mount_disk()
{
	local -A lazily=([ext4]=',commit=600' [btrfs]=',commit=300')

	mount -o "loop${lazily[$type]:-}" $image $disk
}

# make_disk TYPE SIZE
make_disk()
{
	type=$1
	rm -f $image
	truncate -s "$2" $image
	"mkfs.$type" -q $image >/dev/null
	mkdir -p $disk
	mount_disk
	mkdir $disk/{sync,async}
}

mount_both()
{
	sync -f $disk
	helper_mount /run/sync '' $disk/sync
	helper_mount /run/async '' $disk/async
}

# FS_IOC_SHUTDOWN, with no flush of the journal.
shut_down()
{
	perl -e 'open D, $ARGV[0] and ioctl D, 0x8004587d, $flags = pack "L", 2 or die $!' $disk
}

# The server comes back with a copy of its disk as that is now.
lose_power_and_cache()
{
	cp --sparse=always $image $image.now
	kill_service
	eventually 20 umount $disk
	mv $image.now $image
	mount_disk
	start_service
}

finish()
{
	exec 5>&- 6>&-
	umount /run/{sync,async}
	"$@"
	eventually 20 umount $disk
}

remove_all()
{
	exec 5>&- 6>&-
	umount -f /run/{sync,async} || true
	pkill -KILL -x 'service-manager|p9rdmad' || true
	umount -l $disk || true
}

# syncs DESCRIPTOR
syncs()
{
	perl -MIO::Handle -e 'STDOUT->sync or die "$!\n"' >&"$1"
}

commits()
{
	local device

	device=$(findmnt -no SOURCE $disk)
	awk '{ print $1; exit }' "/proc/fs/jbd2/${device##*/}-8/info"
}

on_ext4()
{
	local name before makers=()

	trap remove_all EXIT
	make_disk ext4 32M
	for name in old gone long async/shared; do
		[[ $name == */* ]] || name=sync/$name
		echo before >"$disk/$name"
	done
	mkdir $disk/sync/{1..16}
	start_service
	mount_both

	# They all wait for the disk at first, and then need few commits.
	before=$(commits)
	fsfreeze --freeze $disk
	for name in {1..16}; do
		mkdir "/run/sync/$name/made" &
		makers+=($!)
	done
	eventually 60 grep -qx 16 "$counters/requests_in_flight"
	sleep 1
	fsfreeze --unfreeze $disk
	wait "${makers[@]}"
	check "$(commits) > $before && $(commits) - $before < 16"

	exec 5<>/run/async/shared 6<>/run/async/shared
	echo new >/run/sync/new
	mv /run/sync/{new,old}
	rm /run/sync/gone
	truncate -s 2 /run/sync/long
	mkdir /run/sync/made
	echo written >/run/sync/closed
	echo one >&5
	echo two >&6
	echo scratch >/run/async/scratch
	before=$(stat -c %i /run/async/scratch)
	rm /run/async/scratch
	lose_power_and_cache

	[[ $(cd $disk/sync && cat old closed long | xargs) == 'new written be' ]]
	[[ -d $disk/sync/made && ! -e $disk/sync/gone ]]
	sync /run/sync/{,old,closed}
	[[ $(<$disk/async/shared) == before ]]
	fails 'Input/output error' syncs 5
	fails 'Input/output error' syncs 6
	logged 'may have lost data'
	echo another >/run/async/another
	sync /run/async/another
	check "$(stat -c %i /run/async/another) == $before"
	finish stop_service
}

# The machine stays up, and the repair is to stop, mount again, and start.
on_xfs()
{
	trap remove_all EXIT
	make_disk xfs 300M
	echo before | tee $disk/{sync,async}/file
	serve_9p --exports-file "$exports"
	mount_both
	exec 5<>/run/sync/file 6<>/run/async/file
	echo latest >&5
	echo latest >&6
	shut_down
	stop_9p
	eventually 20 umount $disk
	mount_disk
	serve_9p --exports-file "$exports"
	[[ $(cat $disk/{sync,async}/file | xargs) == 'latest before' ]]
	syncs 5
	fails 'Input/output error' syncs 6
	finish stop_9p
}

# A subvolume's device number is whichever is free when it is first used.
on_btrfs()
{
	local number

	trap 'umount /run/spare* || true; remove_all' EXIT
	make_disk btrfs 128M
	btrfs -q subvolume create $disk/async/volume
	echo before >$disk/async/volume/file
	start_service
	mount_both
	number=$(stat -c %i /run/async/volume/file)
	echo latest 1<>/run/async/volume/file
	mount_disk()
	{
		mount -o loop $image $disk
		mount -m -t tmpfs none /run/spare1
		mount -m -t tmpfs none /run/spare2
	}
	lose_power_and_cache
	[[ $(<$disk/async/volume/file) == before ]]
	check "$(stat -c %i /run/async/volume/file) == $number"
	fails 'Input/output error' sync /run/async/volume/file
	finish stop_service
}

run_each on_ext4 on_xfs on_btrfs
