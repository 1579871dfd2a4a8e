# SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
# shellcheck shell=bash
# One guest. An export is the directory that was meant, and its mounts outlast a disk
# that is late, a state directory that fails, and a helper that dies.
# runs-on: stock/mlx5

. tests/guest/p9rdmad.sh

modprobe p9rdma
add_users
borrow /etc/fstab /etc/default/p9rdmad
top=/run/paths
mkdir -p $top/{late,state}
new_disk ext4 8M $top/disk
install -d -o 3001 $top/disk/{job,job/below}
echo data >$top/disk/job/below/file

# in_job COMMAND...: in the working directory of a process that began before.
in_job()
{
	(cd "/proc/$job/cwd" && "$@")
}

start_job()
{
	helper_mount /mnt '' "$1"
	env -C /mnt/job sleep 600 &
	job=$!
	eventually 5 in_job grep -s data below/file
}

end_job()
{
	kill $job
	wait $job || true
	umount /mnt
	stop_9p
}

planted_link()
{
	install -d -o 3001 $top/outer{,/inner}
	mkdir $top/private
	touch $top/private/secret
	ln -s outer $top/alias
	local lines=("$top/"{outer,outer/inner,alias}" $server(rw)")

	serve_lines "${lines[@]}"
	helper_mount /mnt '' $top/alias
	as 3001 mv /mnt/{inner,old}
	as 3001 ln -s $top/private /mnt/inner
	fails 32 helper_mount /run/two '' $top/outer/inner
	reload "link $top/outer/inner is not followed" "${lines[@]}"
	fails 32 helper_mount /run/two '' $top/outer/inner
	umount /mnt
	stop_9p
	serve_lines "${lines[@]}"
	fails 32 helper_mount /run/two '' $top/outer/inner
	stop_9p
}

# debugfs has one, and the guests have no autofs.
automount_point()
{
	mkdir $top/debug
	mount -t debugfs none $top/debug
	serve_lines "$top/debug/tracing $server(no_root_squash)"
	helper_mount /mnt '' $top/debug/tracing
	test -e /mnt/README
	umount /mnt
	stop_9p
	umount -lR $top/debug
}

# start_without_disk OPTIONS
start_without_disk()
{
	stop_9p
	eventually 10 umount $top/late
	serve_lines "$top/late $server($1)"
}

late_disk()
{
	mount --bind $top/disk $top/late
	serve_lines "$top/late $server(rw)"
	start_job $top/late

	# Nothing says that the directory is the wrong one.
	start_without_disk rw
	fails 'Stale file handle' in_job cat below/file
	mount --bind $top/disk $top/late
	in_job grep data below/file

	# These do, so the job only waits, and keeps its lock.
	flock --no-fork /mnt/job/below/file sleep 600 &
	local locker=$!

	eventually 10 fails 1 flock -n $top/disk/job/below/file true
	for options in rw,mountpoint rw; do
		start_without_disk $options
		in_job grep data below/file &
		said 'waiting until its export'
		said "nothing is mounted on $top/late"
		mount --bind $top/disk $top/late
		wait $!
		fails 1 flock -n $top/disk/job/below/file true
		echo "$top/disk $top/late none bind 0 0" >/etc/fstab
	done
	: >/etc/fstab
	kill $locker
	wait $locker || true
	end_job
	eventually 10 umount $top/late
}

unwritable_state()
{
	local options=(--export "$top/disk" --allow "$server" --state-dir "$top/state")

	mount -t tmpfs -o size=256k none $top/state
	serve_9p "${options[@]}"
	start_job $top/disk
	stop_9p
	mount -o remount,ro $top/state
	serve_9p "${options[@]}"
	said 'stored key.*Read-only'
	in_job grep data below/file
	stop_9p
	mount -o remount,rw $top/state
	fails 'No space' dd if=/dev/zero of=$top/state/filler
	serve_9p "${options[@]}"
	said 'stored key.*No space'
	in_job grep data below/file
	end_job
	umount $top/state
}

# has_new_helper OLD: one that has the disk open.
has_new_helper()
{
	local new

	new=$(pgrep -nP "$daemon" -x p9rdmad-helper) && [[ $new != "$1" ]] &&
		[[ $(find "/proc/$new/fd" -lname $top/disk) ]]
}

dead_helper()
{
	local helper

	serve_lines "$top/disk $server(rw)"
	start_job $top/disk
	stop_9p
	serve_lines "$top/disk $server(rw)"
	ls /mnt
	helper=$(pgrep -nP "$daemon" -x p9rdmad-helper)
	kill -KILL "$helper"
	in_job grep data below/file
	eventually 10 has_new_helper "$helper"

	# With no request to notice it, the disk is still kept busy.
	helper=$(pgrep -nP "$daemon" -x p9rdmad-helper)
	kill -KILL "$helper"
	eventually 10 has_new_helper "$helper"
	fails busy umount $top/disk
	end_job
}

# Landlock lets in only the directories that were there at the start.
ordinary_user()
{
	chmod 666 /dev/infiniband/*
	install -d -o 3001 $top/home
	local server_as=(setpriv --reuid 3001 --regid 3001 --clear-groups env HOME="$top/home")

	mount --bind $top/disk $top/late
	serve_lines "$top/late $server(rw)"
	start_job $top/late
	stop_9p
	serve_lines "$top/late $server(rw)"
	in_job grep data below/file
	start_without_disk rw,mountpoint
	mount --bind $top/disk $top/late
	in_job grep data below/file
	end_job
	eventually 10 umount $top/late
}

unit_order()
{
	ln -s /srv/real /rdmaxx/link
	echo "none /srv/tree/below tmpfs defaults 0 0" >/etc/fstab
	printf '%s\n' '"/srv/my disk/a-b" *' '/rdmaxx/link/sub *' '/srv/tree *(crossmnt)' >"$exports"
	printf 'OPTIONS="--exports-file %s \\\n --state-dir /srv/state"\n' "$exports" \
		>/etc/default/p9rdmad
	p9rdmad-generator $top
	rm /rdmaxx/link
	for unit in 'my\x20disk' 'my\x20disk-a\x2db' real-sub tree-below state; do
		grep -Fx "After=srv-$unit.mount" $top/p9rdmad.service.d/exports.conf
	done
}

planted_link
automount_point
late_disk
unwritable_state
dead_helper
ordinary_user
unit_order
eventually 10 umount $top/disk
