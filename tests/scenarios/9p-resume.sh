# SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
# shellcheck shell=bash
# One guest. A mount outlives each kind of fault, and says what it has lost.
# runs-on: stock/mlx5
# soak-on: debug/siw stock/rxe stock-6.1/rxe stock-7.3/mlx5
# soak-on: arm64-4k/card arm64-64k/card clang/card

. tests/guest/resume.sh

modprobe p9rdma
start_service
mount_ours
for name in kept locked moved gone unlinked written; do
	echo $name >"$export_dir/$name"
done
exec 5<>/mnt/kept 6</mnt/moved 7</mnt/gone 8</mnt/unlinked
rm /mnt/unlinked
flock --no-fork /mnt/locked sleep 600 6<&- 7<&- 8<&- &
locker=$!
trap 'touch /tmp/stop; kill $locker || true; end_service' EXIT
eventually 10 fails 1 flock -n "$export_dir/locked" true

# holds_text DESCRIPTOR TEXT
holds_text()
{
	[[ $(perl -e 'sysseek STDIN, 0, 0; defined sysread STDIN, $_, 99 or die "$!\n"; print' \
		<&"$1") == "$2" ]]
}

is_locked()
{
	holds_text 5 kept
	fails 1 flock -n "$export_dir/locked" true
}

# Nothing is lost or repeated, and not even a file with no name.
perl -e 'for (my $n = 1; ! -e "/tmp/stop"; $n++) {
	syswrite STDOUT, "$n\n" or die "$!\n"; select undef, undef, undef, 0.01 }' >>/mnt/log &
logger=$!
for fault in restart reset_device; do
	$fault
	is_locked
	holds_text 8 unlinked
done
last_logged 'reconnected after [0-9]+ ms'
check "$(counter reconnects) >= 2 && $(counter fids_restored) == 0"
reboot
is_locked
touch /tmp/stop
wait $logger
rm /tmp/stop
seq "$(wc -l <"$export_dir/log")" | cmp - "$export_dir/log"
fails 'Stale file handle' holds_text 8 unlinked

# By identity, and never by name.
mv "$export_dir"/{moved,elsewhere}
rm "$export_dir/gone"
echo other | tee "$export_dir"/{moved,gone}
crash
holds_text 6 moved
fails 'Stale file handle' holds_text 7 gone
is_locked
check "$(counter locks_reclaimed) == 2"

echo more >>/mnt/written
lose_power
is_locked
sync /mnt/{written,kept}
exec 5>&- 6<&- 7<&- 8<&-
kill $locker
eventually 5 flock -n "$export_dir/locked" true

# Each way for the wait to end.
mount_ours '' /run/forced
stop_service
fails 137 timeout --foreground -s KILL 1 mkdir /mnt/never
check "$(counter reconnecting) == 2"
check "$(sort -n /sys/module/p9rdma/mounts/*/reconnecting_ms | tail -n 1) > 900"
cat /run/forced/kept &
waiting=$!
sleep 0.5
umount -f /run/forced || true
all_fail_within 5 $waiting
start_service
grep kept /mnt/kept
fails 1 test -e /mnt/never
echo 2 >/sys/module/p9rdma/parameters/reconnect_timeout_s
stop_service
fails 'Input/output error' cat /mnt/kept
last_logged 'did not come back within reconnect_timeout_s'
check "$(counter connections_lost) == 2"
