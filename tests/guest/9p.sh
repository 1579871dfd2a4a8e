# SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
# shellcheck shell=bash
# Sourced in a guest: what the 9P scenarios drive and assert with.

. tests/guest/checks.sh
. scripts/guest/9p.sh

counters=/sys/module/p9rdma/counters
faulty_log=/tmp/faulty.log

serve_export()
{
	serve_9p --export "$export_dir" --allow 192.0.2.0/24 \
		--allow 2001:db8::/64 --no-root-squash --insecure "$@"
	tail -f --pid="$daemon" /tmp/p9rdmad.log &
}

# Of p9rdmad's processes, the one that hears from the network.
server_process()
{
	pgrep -P "$daemon" -x p9rdmad
}

# stop_process PID: and waits until each of its threads has stopped.
stop_process()
{
	kill -STOP "$1"
	eventually 60 fails 1 grep -qE '^State:\s[^T]' "/proc/$1"/task/*/status
}

# serve_diod DIRECTORY [OPTION...]: as a back end, at /run/diod. Sets diod to its ID.
# It ignores SIGPIPE, as under systemd, or a reply to a mount that has gone kills it.
# shellcheck disable=SC2034
serve_diod()
{
	rm -f /run/diod
	env --ignore-signal=PIPE diod -fnN -c /dev/null -L /dev/null -l /run/diod -e "$@" &
	diod=$!
	eventually 20 sh -c 'ss -lx | grep -q /run/diod'
}

# mount_fs DIRECTORY [OPTIONS]: our own file system, with no helper to fall back.
mount_fs()
{
	mkdir -p "$1"
	mount -i -t p9rdma ${2:+-o "$2"} "${server:?}:$export_dir" "$1"
}

# mount_ours is mount_9p, and proves that our module took the mount. In a scenario that
# sets own_fs, it is mount_fs.
mount_ours()
{
	local before

	before=$(counter mounts)
	if [[ ${own_fs:-} ]]; then mount_fs "${2:-/mnt}" "${1:-}"; else mount_9p "$@"; fi
	check "$(counter mounts) == $before + 1"
}

# with_retries COMMAND...: one that mounts with 9pnet_rdma, which on rxe needs
# tests/p9rdma/retries/. That is unloaded again, or it could hide a fault of ours.
with_retries()
{
	[[ ${fabric:?} == rxe ]] || { "$@"; return; }
	modprobe grant_retries
	"$@"
	check "$(</sys/module/grant_retries/parameters/granted) == 1"
	rmmod grant_retries
}

# siw overlooks a message that comes before its accept has returned, as one would
# from a client that took the server's CPU meanwhile. Only ours recovers from that.
favour_server()
{
	[[ $fabric != siw ]] || chrt --all-tasks --fifo --pid 1 "$(server_process)"
}

mount_in_tree()
{
	favour_server
	with_retries mount_9p "$@"
	check "$(</sys/module/9pnet_rdma/refcnt) > 0"
	fails 1 test -e /sys/module/p9rdma
}

# zero_copied EXPRESSION: what zero_copy_bytes must be. Linux 6.1 does not pin a
# caller's pages for us, so there it must be 0.
zero_copied()
{
	if [[ $(uname -r) == 6.1.* ]]; then
		check "$(counter zero_copy_bytes) == 0"
	else
		check "$(counter zero_copy_bytes) $1"
	fi
}

# mount_fails ERRNO ADDRESS OPTIONS LOG-PATTERN: with that one line in the log.
mount_fails()
{
	local lines

	lines=$(dmesg | grep -c 'p9rdma: ' || true)
	# shellcheck disable=SC2016 # for perl
	perl -MErrno -e 'my ($want, @s) = (@ARGV, "/mnt", "9p");
		exit 0 if syscall(165, $s[0], $s[2], $s[3], 0, $s[1]) && $!{$want};
		die "mount gave: $!\n"' -- "$1" "$2" "trans=rdma,$3"
	check "$(dmesg | grep -c 'p9rdma: ') == $lines + 1"
	last_logged "cannot mount: .*$4"
}

# writes_fail ERRNO DESCRIPTOR: small and large, and again. dd would take a write()
# that returned 0 for ENOSPC.
writes_fail()
{
	# shellcheck disable=SC2016 # for perl
	perl -MErrno -e 'for (100, 100, 30000, 30000) {
		my $count = syswrite STDOUT, "x" x $_;
		die "write() gave $count, $!\n" if defined $count || !$!{$ARGV[0]} }' \
		"$1" >&"$2"
}

last_logged()
{
	dmesg | grep 'p9rdma: ' | tail -n 1 | grep -E "$1"
}

# start_faulty legacy|extended|no-reads|mute: see tests/p9rdma/peers/.
start_faulty()
{
	coproc faulty { exec faulty-9p-server "$export_dir" "$1" 2>"$faulty_log"; }
	# shellcheck disable=SC2154 # coproc sets it
	daemon=$faulty_PID
	read -r -t 60 -u "${faulty[0]}"
}

stop_faulty()
{
	kill "$daemon"
	wait "$daemon" || true
	fails 1 grep VIOLATION "$faulty_log"
}

mount_faulty()
{
	mount_ours "aname=$export_dir${1:+,$1}"
}

tell()
{
	echo "$*" >&"${faulty[1]}"
	read -r -t 60 -u "${faulty[0]}"
}

# saw COUNT PATTERN: waits until the faulty server has logged that many.
saw()
{
	# shellcheck disable=SC2016 # for the inner shell
	eventually 30 sh -c '[ $(grep -c "$2" "$3") -ge "$1" ]' - "$1" "$2" "$faulty_log" ||
		{ tail -n 20 "$faulty_log" | paste -sd,; false; }
}

now_ms()
{
	echo $((${EPOCHREALTIME/./} / 1000))
}

# all_fail_within SECONDS PID...: from now. One that hangs hangs the scenario.
all_fail_within()
{
	local limit_ms=$(($1 * 1000)) start pid status
	start=$(now_ms)
	shift

	for pid; do
		status=0
		wait "$pid" || status=$?
		check "status != 0"
	done
	check "$(now_ms) - $start < $limit_ms"
}
