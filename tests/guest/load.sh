# SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
# shellcheck shell=bash
# Sourced in a guest: I/O under /mnt that goes on through a fault, and is checked.

. tests/guest/crowds.sh

block=$(sized 256K 64K)

write_until_enough()
{
	local serial=0
	set +x
	until [[ -e /tmp/enough ]]; do
		cat /tmp/block
		printf '%4095s\n' "$1-$((++serial))"
	done | tee "/tmp/written.$1" |
		dd of="/mnt/written.$1" iflag=fullblock oflag=direct bs="$block" status=none
}

read_until_enough()
{
	set +x
	until [[ -e /tmp/enough ]]; do
		dd if=/mnt/fixed iflag=direct bs="$block" status=none | cmp - /tmp/fixed
	done
}

# start_load write|read...: one process for each.
start_load()
{
	local kind

	rm -f /tmp/enough /tmp/written.*
	head -c "$block" /dev/urandom >/tmp/block
	cat /tmp/block{,,,,,,,} >/tmp/fixed
	[[ $* != *read* ]] || cp /tmp/fixed /mnt/fixed
	trap 'touch /tmp/enough' EXIT
	loaders=()
	for kind; do
		"${kind}_until_enough" ${#loaders[@]} &
		loaders+=($!)
	done
}

# finish_load DIRECTORY: no call failed, and all that was written is there.
finish_load()
{
	local pid file

	touch /tmp/enough
	for pid in "${loaders[@]}"; do
		wait "$pid"
	done
	for file in /tmp/written.*; do
		[[ ! -e $file ]] || cmp "$file" "$1/${file##*/}"
	done
}

# rises COUNTER...: on the server, each by several blocks.
rises()
{
	local name

	for name; do
		eventually 200 holds "$name > $(counter "$name") + 3 * ${block%K} * 1024"
	done
}

load_moves()
{
	rises rdma_read_bytes rdma_write_bytes
}

# load_the_server MOUNT-OPTIONS: for a pair's client, until end_clients_load.
load_the_server()
{
	modprobe rpcrdma
	eventually 120 mount_nfs "vers=3,lookupcache=none,$1"
	start_load write read
	eventually 400 test -e /mnt/enough
	finish_load /mnt
	touch /mnt/finished
	umount /mnt
}

# For a pair's server, which then must hold nothing.
end_clients_load()
{
	touch "$export_dir/enough"
	eventually 200 test -e "$export_dir/finished"
	eventually 60 nothing_is_held
}
