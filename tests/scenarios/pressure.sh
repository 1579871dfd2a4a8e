# SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
# shellcheck shell=bash
# One small guest, as server and client. Verified I/O goes on over NFS, and over 9P
# with and without a cache, beside a memory hog, random kills and disk freezes.
# No byte is wrong, and our code ends no mount or connection.
# uses: svcrdma p9rdma
# soak-on: stock/mlx5-small stock-7.3/mlx5-small stock/rxe-small

. tests/guest/9p.sh
. tests/guest/pressure.sh

RANDOM=${SEED:-13}
mounts=(nfs direct cached)

# victim SECONDS COMMAND...: it is killed after that long, and reaped.
victim()
{
	"${@:2}" &
	sleep "$1"
	kill -KILL $! 2>/dev/null || true
	wait $! 2>/dev/null || true
}

# Each round kills a writer, a lister and a reader. What is then written must stay.
work()
{
	local file=/run/$1/$1 round=0 direct=()
	set +x

	[[ $1 != nfs ]] || direct=(oflag=direct)
	RANDOM=$2
	until [[ -e /tmp/enough ]]; do
		head -c 1M /dev/urandom >"/tmp/$1"
		# The kernel's NFS client lets a killed writer's requests overtake.
		[[ $1 == nfs ]] || victim "0.$((RANDOM % 100))" \
			dd if=/dev/zero of="$file" bs=256k count=4 conv=notrunc status=none
		dd if="/tmp/$1" of="$file" bs=$((64 << RANDOM % 5))k conv=notrunc \
			status=none "${direct[@]}" &
		writer=$!
		victim "0.$((RANDOM % 100))" ls -l "$file" >/dev/null
		wait $writer
		dd if="$file" iflag=nocache count=0 status=none
		victim "0.0$((RANDOM % 100))" dd if="$file" of=/dev/null bs=1M status=none
		cmp "/tmp/$1" "$file"
		cmp "/tmp/$1" "$export_dir/$1"
		echo $((++round)) 1<>"/tmp/rounds.$1"
	done
}

# As the manual advises for rxe, or it would soon cut the run short.
echo 16384 >/proc/sys/vm/min_free_kbytes
modprobe p9rdma
serve
serve_export
mount_nfs vers=4.2 /run/nfs
mount_ours msize=1048600 /run/direct
mount_ours msize=1048600,cache=mmap /run/cached
paused=$(server_process)

rm -f /tmp/enough
trap 'touch /tmp/enough /tmp/sated' EXIT
declare -A workers
for name in "${mounts[@]}"; do
	truncate -s 1M "$export_dir/$name"
	echo 0 >"/tmp/rounds.$name"
	work "$name" "$RANDOM" &
	workers[$name]=$!
done
start_hog

# Until each has done some rounds, or one has failed.
end=$((SECONDS + 180))
while ((SECONDS < end || $(sort -n /tmp/rounds.* | head -n 1) < 8)); do
	for pid in "${workers[@]}"; do
		kill -0 "$pid" || break 2
	done
	sleep $((5 + RANDOM % 5))
	if ((RANDOM % 3)); then
		freeze_for $((2 + RANDOM % 4))
		wait "$thaw"
	else
		kill -STOP "$paused"
		sleep $((2 + RANDOM % 4))
		kill -CONT "$paused"
	fi
done
touch /tmp/enough
stop_hog

failed=()
for name in "${mounts[@]}"; do
	wait "${workers[$name]}" || failed+=("$name")
done
check "$(ended_by_us p9rdma) == 0 && $(ended_by_us svcrdma) == 0"
# The only excuse for a failure is that its own 9P mount has ended.
for name in "${failed[@]}"; do
	[[ $name != nfs ]]
	fails 'Input/output error' stat -f "/run/$name"
done
if (($(counter connections_lost))); then
	[[ $fabric == rxe ]] # a card has no such excuse
	skip "the rest: rxe ended a mount: $(last_logged 'connection lost')"
	return
fi
check "${#failed[@]} == 0"
grep . /tmp/rounds.*
check "$(counter flushes) > 0"
logged 'Out of memory: Killed process [0-9]+ \(perl\)' >/dev/null
