# SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
# shellcheck shell=bash
# One guest. Each way for a mount to end under its callers: some at the server,
# with their pages open to it, and some at a closed gate.
# runs-on: stock/mlx5 debug/siw
# soak-on: debug/mlx5

. tests/guest/9p.sh

modprobe p9rdma
head -c 60000 /dev/urandom >"$export_dir/data"

start_callers()
{
	exec 5</mnt/data 6</mnt/data 7</mnt/data 8>/mnt/written
	"$@"
	callers=()
	for fd in 5 6 7; do
		dd bs=60000 count=1 of=/dev/null <&$fd &
		callers+=($!)
	done
	for pid in "${callers[@]}"; do
		eventually 30 grep -q '^0 ' "/proc/$pid/syscall"
	done
	sleep 0.5
}

# ended LOG-PATTERN
ended()
{
	all_fail_within 5 "${callers[@]}"
	last_logged "connection lost: .*$1"
	writes_fail EIO 8
	exec 5<&- 6<&- 7<&- 8>&-
	umount /mnt
}

start_faulty extended
mount_faulty sq=2
start_callers tell hold all
tell close
ended 'server closed'

mount_faulty sq=2
start_callers tell hold all
fails 'target is busy' umount -f /mnt
ended 'umount -f'

mount_faulty sq=2
start_callers tell hold all
kill -KILL "$daemon"
ended 'server closed'

# The back end dies. The in-tree client gets errors too, and a new mount works.
serve_diod "$export_dir"
serve_export --backend /run/diod
clients=(ours in_tree)
# shellcheck disable=SC2154 # from run.sh
if [[ $fabric == rxe && -e $kmemleak ]]; then
	skip 'the in-tree client: it needs retries on rxe, which need kprobes'
	clients=(ours)
fi
for client in "${clients[@]}"; do
	"mount_$client"
	start_callers kill -STOP "$diod"
	kill -KILL "$diod"
	all_fail_within 5 "${callers[@]}"
	fails 'Input/output error' cat /mnt/data
	exec 5<&- 6<&- 7<&- 8>&-
	umount /mnt
	serve_diod "$export_dir"
	"mount_$client"
	cmp "$export_dir/data" /mnt/data
	umount /mnt
	unload p9rdma
	modprobe 9pnet_rdma
done
unload 9pnet_rdma
modprobe p9rdma

# The device goes, from under both ends, and comes back.
mount_ours sq=2
start_callers kill -STOP "$diod"
remove_device
all_fail_within 5 "${callers[@]}"
exec 5<&- 6<&- 7<&- 8>&-
umount /mnt
kill -KILL "$diod"
serve_diod "$export_dir"
add_device
eventually 30 mount_9p
cmp "$export_dir/data" /mnt/data
umount /mnt
stop_9p
kill "$diod"

# A stop fails a request that is stuck on a disk, and leaves nothing behind.
serve_export
echo 0 >/sys/module/p9rdma/parameters/reconnect_timeout_s
mount_ours
freeze_for 8
touch /mnt/stuck &
stuck=$!
eventually 10 fails 1 grep -qx 0 "$counters/requests_in_flight"
sleep 1
kill "$daemon"
all_fail_within 4 $stuck
wait "$daemon" "$thaw"
fails 'Input/output error' cat /mnt/data
umount /mnt
eventually 5 fails 1 pgrep -x 'p9rdmad|diod'
rmmod p9rdma
