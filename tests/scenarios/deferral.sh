# SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
# shellcheck shell=bash
# One guest, as server and client. mountd is slow, so nfsd sets a READ aside and
# runs it again later. Its Write chunk must still be there.
# runs-on: stock/mlx5 debug/siw

. tests/guest/checks.sh

# How many more calls nfsd has run than we gave it.
reruns()
{
	awk -v calls="$(counter calls)" 'NR > 1 { n += $2 } END { print n - calls }' \
		/proc/fs/nfsd/pool_stats
}

head -c 131072 /dev/urandom >"$export_dir/file"
# A rerun is judged by the port of whatever its thread served last.
export_as insecure
serve
mount_nfs vers=3
exec 4</mnt/file
before=$(reruns)

pkill -STOP -x rpc.mountd
trap 'pkill -CONT -x rpc.mountd; export_as secure' EXIT
exportfs -f
cmp - "$export_dir/file" <&4 &
# A thread waits 5 s for mountd before it defers the call.
sleep 8
pkill -CONT -x rpc.mountd
wait $!

check "$(reruns) > $before"
check "$(counter rdma_write_bytes) == 131072"
served_cleanly
