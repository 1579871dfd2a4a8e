# SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
# shellcheck shell=bash
# One guest. Callers are signalled while a server withholds its replies. The
# server logs any tag or fid that is reused or clunked while a request names it.
# runs-on: stock/mlx5 debug/siw
# soak-on: debug/mlx5

. tests/guest/9p.sh

modprobe p9rdma
head -c 60000 /dev/urandom >/tmp/data
# Readers that must all be waiting have a file each. If two begin the first uncached
# reads of one file together, netfs may keep the rest out until one has finished.
tee "$export_dir"/data{,{1..6}} </tmp/data >/dev/null

kill_all()
{
	kill -KILL "$@"
	all_fail_within 5 "$@"
}

# Only the root's fid is left, and nothing is pending.
settled()
{
	tell report
	sleep 0.2
	tail -n 1 "$faulty_log" | grep -qx "now $1 fids and 0 requests"
}

start_faulty legacy
mount_faulty sq=4
cmp /tmp/data /mnt/data
tell report
saw 1 now
fids=$(awk '$1 == "now" { print $2 }' "$faulty_log")

# The server answers the Tflush.
tell hold read
cat /mnt/data >/dev/null &
saw 1 'held read'
kill_all $!
saw 1 'got flush'
tell pass
cmp /tmp/data /mnt/data

# It answers nothing, and then goes on without the walk that it holds. That
# walk's new fid stays taken, and is clunked when the reply does come.
tell hold all
stat /mnt/data &
saw 1 'held [wg]'
kill_all $!
tell pass
cmp /tmp/data /mnt/data
tell release
eventually 20 settled "$fids"

# Killed with files open, some at the server and some at a closed gate.
callers=()
for n in {1..6}; do
	# shellcheck disable=SC2016 # for perl
	perl -e 'open $f[$_], "<", $ARGV[0] or die for 0 .. 3;
		kill STOP => $$; sysread $f[0], $_, 100' "/mnt/data$n" &
	callers+=($!)
done
for pid in "${callers[@]}"; do
	eventually 60 grep -q stopped "/proc/$pid/status"
done
tell hold all
kill -CONT "${callers[@]}"
saw 5 'held read'
kill_all "${callers[@]}"
tell release
cmp /tmp/data /mnt/data
eventually 20 settled "$fids"

# The caller outruns the worker that frees its read, and then waits for it. That
# worker is left with the fid, and must not wait for its Tclunk.
tell hold read
chrt --fifo 1 cat /mnt/data >/dev/null &
saw 6 'held read'
tell hold all
kill_all $!
tell release
eventually 20 settled "$fids"

# Signals that are caught, at the server and at the gate, harm nobody.
umount /mnt
mount_faulty rq=1
exec 5</mnt/data5 6</mnt/data6
tell hold read
stalls=$(counter stalls)
callers=()
for fd in 5 6; do
	# shellcheck disable=SC2016 # for perl
	perl -e '$SIG{USR1} = sub {}; sysread STDIN, $_, 60000; print' <&$fd >/tmp/got$fd &
	callers+=($!)
done
saw 7 'held read'
eventually 30 grep -qvx "$stalls" "$counters/stalls"
sleep 1
kill -USR1 "${callers[@]}"
sleep 1.5
tell release
for fd in 5 6; do
	wait "${callers[fd - 5]}"
	cmp /tmp/data /tmp/got$fd
done
exec 5<&- 6<&-
umount /mnt
stop_faulty

# The server uses a killed reader's key late. One whose pages die with it leaves;
# one that shares its pages stays. Either way the connection lives.
start_faulty extended
mount_faulty
head -c 60000 /dev/zero >/tmp/shared
tell hold read
tell hold flush
dd if=/mnt/data1 of=/dev/null bs=60000 &
private=$!
# shellcheck disable=SC2016 # for perl
perl -e 'open $m, "+<", "/tmp/shared" and open $f, "<", "/mnt/data" or die;
	syscall(0, fileno $f, syscall(9, 0, 60000, 3, 1, fileno $m, 0), 60000)' &
saw 2 'held read'
kill -KILL $!
kill_all $private
saw 2 'held flush'
sleep 2
# Linux 6.1 gives the server a copy.
[[ $(uname -r) == 6.1.* ]] || grep -q shared "/proc/$!/maps"
tell release flush
saw 2 'placed 60000'
all_fail_within 5 $!
tell release
cmp /tmp/data /mnt/data
umount /mnt
stop_faulty
check "$(counter connections_lost) == 0"
