# SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
# shellcheck shell=bash
# Sourced by the agent: what any suite may ask of a machine.

undo=()

# at_end COMMAND...: runs when the agent ends, the newest first.
at_end()
{
	undo=("${*@Q}" "${undo[@]}")
}

undo_all()
{
	local command

	for command in "${undo[@]}"; do
		eval "$command" >&2 </dev/null || echo "could not undo: $command" >&2
	done
}

# join_link FABRIC HOST: for a guest.
join_link()
{
	# Writing back what the boot unpacked would land in some region.
	echo 0 >/proc/sys/vm/dirty_writeback_centisecs
	mount -o remount,noinit_itable,commit=86400 /
	modprobe -q crc32_pclmul || true
	modprobe virtio_net
	add_device "$1" eth0 "$2"
}

# For a guest, whose third disk is a file of the host's.
save_symbols()
{
	cat /proc/kallsyms >/dev/vdc
	sync /dev/vdc
}
