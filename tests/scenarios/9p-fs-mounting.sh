# SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
# shellcheck shell=bash
# One guest. A mount of the type p9rdma is made, listed, changed and ended as one of
# NFS is, and the helper says when it takes the kernel's client instead.
# runs-on: stock/mlx5

. tests/guest/p9rdmad.sh

add_users
borrow /etc/{hosts,fstab} /run/modprobe.d /run/mount/utab
mkdir -p /run/{modprobe.d,mount,two}
echo "$server files" >>/etc/hosts
source=files:$export_dir

# saying TEXT COMMAND...: it succeeds, with just that from the helper.
saying()
{
	local said

	said=$(set +x; "${@:2}" 2>&1)
	[[ $said == "${1:+mount.p9rdma: }$1" ]]
}

# lists COLUMN PATTERN [DIRECTORY]
lists()
{
	findmnt -no "$1" -M "${3:-/mnt}" | grep -xE "$2"
}

nothing_is_mounted()
{
	fails 1 grep -E ' (p9rdma|9p) ' /proc/mounts
}

is_known_by_its_source()
{
	local long

	fails 1 test -e /sys/module/p9rdma
	saying '' mount -t p9rdma "$source" /mnt
	[[ $(df --output=source,fstype /mnt | tail -n 1 | xargs) == "$source p9rdma" ]]
	lists FS-OPTIONS "rw,addr=$server,p9rdma_id=[0-9]+"
	rdmaxx-stat --json | jq -e '.modules.p9rdma.mounts[0].facts.mount_point == "/mnt"'
	{ rdmaxx-stat --check -m p9rdma || true; } | grep '^ok *filesystem'
	mount -t p9rdma "$source" /mnt
	umount "$source"
	nothing_is_mounted

	# The second is more than fsconfig() takes.
	long=$export_dir/$(printf '%0200d/%0200d' 1 2)
	mkdir -p "$export_dir/a, b" "$long"
	mount -t p9rdma "[$server6]:$export_dir/a, b" /mnt
	lists SOURCE "\[$server6]:$export_dir/a, b"
	mount -t p9rdma -o "addr=$server" "none.invalid:$long" /run/two
	lists SOURCE "none.invalid:$long" /run/two
	umount -a -t p9rdma
	nothing_is_mounted
}

takes_what_mount_passes()
{
	mount -t p9rdma -o ro,sync,lazytime,nosuid,nodev,noexec,noatime,nosymfollow,_netdev \
		"$source" /mnt
	lists VFS-OPTIONS ro,nosuid,nodev,noexec,noatime,nosymfollow
	lists FS-OPTIONS 'ro,sync,lazytime,addr=.*'
	grep "^SRC=$source TARGET=/mnt .*_netdev" /run/mount/utab
	umount /mnt
	mount.p9rdma -n -o _netdev,strictatime,nodiratime "$source" /mnt
	lists VFS-OPTIONS rw,nodiratime
	fails 1 grep /mnt /run/mount/utab
	umount /mnt
	saying "mount -i -t p9rdma -o rw,addr=$server,sq=2 $source /mnt" \
		mount -fv -t p9rdma -o sq=1 "$source" /mnt
	nothing_is_mounted

	# As automount does it, with a map that NFS shares.
	saying '' mount -t p9rdma -s -o hard,intr "$source" /mnt
	umount /mnt

	saying '' helper_mount /mnt \
		cache=mmap,directio,ignoreqv,locktimeout=5,posixacl,access=client,version=9p2000.L,trans=rdma,debug=0,rq=1,msize=64k
	lists FS-OPTIONS "rw,addr=$server,rq=2,msize=65560,p9rdma_id=[0-9]+"
	umount /mnt
}

remounts()
{
	helper_mount /mnt noacl,sq=4
	mount -o remount,ro,nosuid /mnt
	lists OPTIONS 'ro,nosuid,.*sq=4,noacl.*'
	fails Read-only touch /mnt/file
	mount -o remount,rw,sq=4,cache=mmap /mnt
	touch /mnt/file
	fails 'a remount cannot change sq; unmount' mount -o remount,ro,sq=8 /mnt
	fails 'a remount cannot change acl' mount -o remount,acl /mnt
	fails "cannot set 'cache=loose'" mount -o remount,cache=loose /mnt
	touch /mnt/file
	umount /mnt
}

comes_from_fstab()
{
	cat >/etc/fstab <<-EOT
		$source /mnt p9rdma _netdev,bg,retry=1,msize=64K,cache=mmap 0 0
		$source /run/two p9rdma v9fs,bg 0 0
	EOT
	for _ in 1 2; do
		saying '' mount -a
	done
	[[ $(findmnt -nt p9rdma,9p -o FSTYPE | sort | xargs) == '9p p9rdma' ]]
	for point in /mnt /run/two; do
		mount -o remount,ro $point
		fails Read-only touch $point/file
		umount $point
	done
	: >/etc/fstab
}

explains_mistakes()
{
	local start=$SECONDS

	fails "'mszie' is not known" helper_mount /mnt mszie=1M
	fails "'retry' must be a number" helper_mount /mnt retry=soon
	fails 'not of the form HOST:/PATH' mount -t p9rdma files /mnt
	fails 'only root may mount' as 3001 mount.p9rdma "$source" /mnt
	fails 'mount point /none does not exist' mount -t p9rdma "$source" /none
	fails 'mount point is not a directory' mount -t p9rdma "$source" /etc/fstab
	# These are the kernel's words.
	fails "files:/etc at $server: the server does not export that path to this client$" \
		mount -t p9rdma -o bg files:/etc /mnt
	fails 'the server has no such directory$' helper_mount /mnt '' "$export_dir/none"
	fails 'refused: nothing serves that port$' helper_mount /mnt port=5999,bg,retry=0
	fails 'no route to the server$' mount -t p9rdma 198.51.100.1:/ /mnt
	check "$SECONDS - $start < 100"
	nothing_is_mounted
}

waits_for_its_server()
{
	local waiter

	stop_9p
	mount -t p9rdma "$source" /mnt 2>/tmp/said &
	waiter=$!
	eventually 30 grep 'trying again for up to 2 min' /tmp/said
	mount -t p9rdma -o bg "$source" /run/two 2>&1 |
		grep 'trying again in the background for up to 10000 min'
	mount -t p9rdma -o bg "$source" /run/two/late
	nothing_is_mounted
	mkdir "$export_dir/late"
	serve_export
	wait $waiter
	lists FSTYPE p9rdma
	eventually 100 lists FSTYPE p9rdma /run/two/late
	eventually 10 fails 1 pgrep -x mount.p9rdma
	umount /run/two/late /run/two /mnt
	[[ ! ${soak:-} ]] || fails 'giving up' helper_mount /mnt port=5999,retry=1
}

# falls_back REASON [OPTIONS]
falls_back()
{
	saying "${1:+"using the kernel's 9P client, as $1"}" helper_mount /mnt "${2:-}"
	lists FSTYPE 9p
	test -e /mnt/file
	umount /mnt
}

takes_the_kernels_client()
{
	falls_back "the p9rdma file system lacks 'cache=loose'" cache=loose
	falls_back '' v9fs,cache=loose
	fails 'takes no path with a comma' helper_mount /mnt v9fs "$export_dir/a, b"

	stop_9p
	serve_diod "$export_dir"
	serve_export --backend /run/diod
	falls_back 'the server lacks the requests of the p9rdma file system'
	if [[ -e /sys/module/9p/refcnt ]]; then
		unload 9p
		echo 'install 9p /bin/false' >/run/modprobe.d/no-9p.conf
		fails 'server lacks .*, and this kernel has no 9P client' helper_mount /mnt
	fi
	stop_9p
	kill "$diod"
}

serve_export
is_known_by_its_source
takes_what_mount_passes
remounts
comes_from_fstab
explains_mistakes
waits_for_its_server
takes_the_kernels_client
