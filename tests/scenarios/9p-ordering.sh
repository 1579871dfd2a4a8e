# SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
# shellcheck shell=bash
# One guest, as server and client. Callers are killed while the server's disk is
# frozen. What is done after each is reaped is never undone by its request.
# runs-on: stock/mlx5
# soak-on: stock/mlx5 debug/siw

. tests/guest/9p.sh

modprobe p9rdma
serve_export
mount_ours
head -c 60000 /dev/zero >/tmp/old
head -c 60000 /dev/urandom >/tmp/new

# The server has a thread for each, and for the write that follows it.
changes=(
	'dd if=/tmp/old of=file bs=60000 conv=notrunc oflag=direct'
	'dd if=/tmp/old of=file bs=100 count=1 conv=notrunc'
	'truncate -s 0 file'
	'cp /dev/null file'
	'mv file other'
	'rm file'
	'setfattr -n user.state -v old file'
)
[[ $(uname -r) != 6.1.* ]] || changes[0]=${changes[0]% *} # it has no O_DIRECT
# Its client keeps this one for it, and in order, so it need not stay.
gathered=
if [[ ${own_fs:-} ]]; then
	gathered=${changes[1]}
	changes+=("$gathered oflag=dsync")
fi

# kill_and_follow DIRECTORY COMMAND
kill_and_follow()
{
	cd "$1" || return
	$2 &
	sleep 1.5
	kill -KILL $!
	fails 137 wait $!
	# Had it left sooner, which of the two came last would be up to the server.
	[[ $2 == "$gathered" || -e /tmp/thawed ]]
	dd if=/tmp/new of=file bs=60000 conv=notrunc status=none
	setfattr -n user.state -v new file
}

for round in $(seq "$(lasting 1 3)"); do
	for i in "${!changes[@]}"; do
		mkdir "/mnt/$round.$i"
		cp /tmp/old "/mnt/$round.$i/file"
	done
	freeze_for "$(lasting 6 14)"
	followers=()
	for i in "${!changes[@]}"; do
		kill_and_follow "/mnt/$round.$i" "${changes[i]}" &
		followers+=($!)
	done
	wait "$thaw"
	for pid in "${followers[@]}"; do
		wait "$pid"
	done
done

eventually 30 grep -qx 0 "$counters/requests_in_flight"
for file in "$export_dir"/*/file; do
	cmp /tmp/new "$file"
	[[ $(getfattr --only-values -n user.state "$file") == new ]]
done
check "$(counter connections_lost) == 0"
