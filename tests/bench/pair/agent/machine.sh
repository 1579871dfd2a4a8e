# SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
# shellcheck shell=bash disable=SC2034,SC2154 # the variables are the agent's
# Sourced by the agent: what any suite may ask of a machine. It may be a real
# host, so each change comes with its undoing.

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

refuse()
{
	echo "error: $*" >&2
	exit 1
}

# in_use REASON: this would disturb something that is running.
in_use()
{
	echo "in use: $*" >&2
	exit 1
}

set_addresses()
{
	server=$1 client=$2
}

write_to()
{
	echo "$2" >"$1"
}

# set_for_now FILE VALUE
set_for_now()
{
	at_end write_to "$1" "$(<"$1")"
	write_to "$@"
}

# load MODULE [OPTION...]: whatever modprobe.d says of it.
load()
{
	[[ ! -d /sys/module/$1 ]] || in_use "$1 is loaded already"
	modprobe -C /dev/null "$@"
	at_end unload "$1"
}

# use MODULE [OPTION...]: as it is, if it is loaded.
use()
{
	[[ -d /sys/module/$1 ]] || load "$@"
}

# mount_for_now DIRECTORY ARGUMENT...
mount_for_now()
{
	mkdir -p "$1"
	mount "${@:2}" "$1"
	at_end eventually 20 umount -f "$1"
}

stop_daemon()
{
	kill "$1" && { wait "$1" || true; }
}

# daemon PROGRAM ARGUMENT...: one that stays in the foreground.
daemon()
{
	"$@" >>"$work/daemons.log" 2>&1 </dev/null &
	at_end stop_daemon $!
}

# listener PROGRAM ARGUMENT...: a daemon that says when it is "listening".
listener()
{
	: >"$work/daemons.log"
	daemon "$@"
	eventually 60 grep -qi listening "$work/daemons.log" ||
		refuse "$1 did not start: $(<"$work/daemons.log")"
}

# Files 0 to 15, in memory. The first has 1 MiB, and the others 4 KiB.
make_export()
{
	local n

	[[ ! -d $export_dir ]] || return 0
	mount_for_now "$export_dir" -t tmpfs export
	head -c 1M /dev/urandom >"$export_dir/0"
	for n in {1..15}; do
		printf '%4096s' '' >"$export_dir/$n"
	done
}

# export_from_disk [DEVICE]: in place of that. It has a new ext4, or else is in /var/tmp.
export_from_disk()
{
	local directory

	if [[ $1 ]]; then
		mkfs.ext4 -q -E lazy_itable_init=0,lazy_journal_init=0 "$1"
		mount_for_now "$export_dir" "$1"
		return
	fi
	directory=$(mktemp -dp /var/tmp)
	chmod 755 "$directory"
	at_end rm -r --one-file-system "$directory"
	mount_for_now "$export_dir" --bind "$directory"
}

# operate_on MOUNT KIND BYTES COUNT DEPTH
operate_on()
{
	local files=("$work/$1"/{0..15})

	file-operations "${@:2:3}" "${files[@]:0:$5}"
}

# time_with_fio KIND BYTES DEPTH "OPTION..." MOUNT...
# Runs a job on each mount in turn, and prints "MOUNT MICROSECONDS/OPERATIONS".
time_with_fio()
{
	local mount length options=(--ioengine=psync --direct=1 "--rw=$1") jobs=()

	read -ra length <<<"$4"
	[[ $1 != stat ]] || options=(--ioengine=filestat)
	for mount in "${@:5}"; do
		jobs+=("--name=$mount" "--directory=$work/$mount" --stonewall)
	done
	# shellcheck disable=SC2016 # for fio
	fio --minimal --thread --group_reporting --invalidate=0 \
		--allow_file_create=0 --disk_util=0 --filename_format='$jobnum' \
		"${options[@]}" --bs="$2" --size="$2" --numjobs="$3" "${length[@]}" \
		"${jobs[@]}" </dev/null |
		awk -F';' -v bytes="$2" 'NF > 50 {
			printf "%s %.0f/%.0f\n", $3, ($9 + $50) * 1000,
				($6 + $47) * 1024 / bytes
		}'
}

# In KiB: all but free pages, those on the CPUs' lists, and files.
memory_in_use()
{
	awk -v page="$(getconf PAGESIZE)" '$1 == "MemTotal:" { used += $2 }
		$1 ~ /^(MemFree|Buffers|Cached):/ { used -= $2 }
		$1 == "count:" { used -= $2 * page / 1024 }
		END { printf "%d\n", used }' /proc/meminfo /proc/zoneinfo
}

# The same, once it has changed by under 256 KiB in a second.
settled_memory()
{
	local before=0 now tries

	for ((tries = 60; tries; tries--)); do
		now=$(memory_in_use)
		((now - before > 256 || before - now > 256)) || break
		before=$now
		sleep 1
	done
	((tries)) || refuse "memory does not settle: the machine is busy"
	echo "$now"
}

# use_cpus COUNT: the others go offline.
use_cpus()
{
	local cpu

	for cpu in /sys/devices/system/cpu/cpu[1-9]*; do
		set_for_now "$cpu/online" $((${cpu##*cpu} < $1))
	done
}

# join_link server|client: for a guest.
join_link()
{
	# Writing back what the boot unpacked would land in some region.
	echo 0 >/proc/sys/vm/dirty_writeback_centisecs
	mount -o remount,noinit_itable,commit=86400 /
	# With no name server, diod hangs up on an address that is not listed.
	printf '192.0.2.%s\n' '1 server' '2 client' >>/etc/hosts
	[[ $fabric != rxe ]] || modprobe grant_retries
	[[ $1 == server ]] || host=2
	join_network "$1"
}

# For a guest, whose third disk is a file of the host's.
save_symbols()
{
	cat /proc/kallsyms >/dev/vdc
	sync /dev/vdc
}

# The counter is armed when QEMU next translates something.
run_new_code()
{
	factor 1 >/dev/null
}

print_export()
{
	echo "$export_dir"
}
