# SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
# shellcheck shell=bash
# One guest. 64 mounts at once, beside clients that stall and misbehave.
# runs-on: stock/mlx5
# soak-on: debug/siw

. tests/guest/9p.sh

modprobe p9rdma
head -c 200000 /dev/urandom >"$export_dir/file"
mkfifo "$export_dir/fifo"
ln -s /etc/passwd "$export_dir/link-to-passwd"
mknod "$export_dir/zero-device" c 1 5
serve_export
favour_server

[[ $(rogue-9p-client "$server" escape | xargs) == 'opened refused refused refused refused' ]]
rogue-9p-client "$server" garbage | grep dropped
tolerate wrong-remote-keys
rogue-9p-client "$server" bad-key | grep dropped
stallers=()
mischiefs=(fifos deaf)
if [[ $fabric == siw ]]; then
	skip 'a client that takes no replies: iWARP drops it'
	mischiefs=(fifos)
fi
for mischief in "${mischiefs[@]}"; do
	rogue-9p-client "$server" "$mischief" >"/tmp/$mischief" &
	stallers+=($!)
	eventually 60 grep -qE 'stalling|dropped' "/tmp/$mischief"
done

set +x
for i in {1..64}; do
	mount_9p '' "/run/mounts/$i"
done
readers=()
for i in {1..64}; do
	cmp "$export_dir/file" "/run/mounts/$i/file" &
	readers+=($!)
done
for pid in "${readers[@]}"; do
	wait "$pid"
done
set -x
check "$(counter mounts) == 64 && $(counter connections_lost) == 0"

# Under 1 MiB of pinned memory for each, and none once they have gone.
process=/proc/$(server_process)
check "$(awk '$1 == "VmPin:" { print $2 }' "$process/status") < 66 << 10"
umount -a -t 9p
kill "${stallers[@]}" || true
eventually 30 grep -qE '^VmPin:\s+0 ' "$process/status"
eventually 30 fails 1 pgrep -x p9rdmad-helper
stop_9p
