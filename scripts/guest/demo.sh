#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
# Usage, in a guest: demo.sh [--shell]
#
#   stock NFS client --- soft RoCE --- svcrdma.ko --- stock nfsd
#   p9rdma.ko        --- soft RoCE --- p9rdmad

set -euo pipefail
. "$(dirname "$0")/nfs.sh"
. "$(dirname "$0")/9p.sh"

tree=/usr/share/doc
size=$((64 << 20))
p9_dir=/srv/9p
p9_export=(--export "$p9_dir" --allow "$server" --no-root-squash)
p9_mount=(mount -t p9rdma "$server:$p9_dir" /9p)

show()
{
	echo "# $*"
	"$@"
}

show_counters()
{
	echo "# grep . $counters/*"
	(cd "$counters" && grep . ./*) |
		awk -F '[/:]' '{ printf "  %-22s %12s\n", $2, $3 }'
}

start()
{
	join_network alone
	start_daemons
	show modprobe svcrdma
	show modprobe rpcrdma
	echo "# rpc.nfsd --rdma=20049 8"
	start_nfsd
	echo "# mount -t nfs -o proto=rdma,port=20049,vers=4.2 $server:$export_dir /mnt"
	mount_nfs vers=4.2

	mkdir $p9_dir /9p
	echo "# p9rdmad ${p9_export[*]} &"
	serve_9p "${p9_export[@]}"
	show "${p9_mount[@]}"
	show df -hT /mnt /9p
}

# copy_and_verify DIRECTORY MOUNT-COMMAND...
copy_and_verify()
{
	local directory=$1
	shift

	show cp -r $tree /tmp/large "$directory"
	echo "Mounting again, so that every byte is read back from the server."
	umount "$directory"
	"$@"
	show diff -r --no-dereference $tree "$directory/doc"
	show cmp /tmp/large "$directory/large"
	show umount "$directory"
}

# The copy is half way through its file when p9rdmad stops.
copy_through_a_restart()
{
	local half=$((size / 8))

	"${p9_mount[@]}"
	echo "# dd of=/9p/copy, while p9rdmad is stopped and started again"
	head -c $((2 * half)) /tmp/large >/tmp/part
	mkfifo /tmp/pipe
	dd if=/tmp/pipe of=/9p/copy bs=1M status=none &
	copier=$!
	exec 5>/tmp/pipe
	head -c $half /tmp/part >&5
	stop_9p
	tail -c $half /tmp/part >&5 &
	exec 5>&-
	serve_9p "${p9_export[@]}"
	wait $copier
	dmesg --notime | grep 'p9rdma: .*reconnect'
	show cmp /tmp/part $p9_dir/copy
	umount /9p
}

# carried COUNTER BYTES
carried()
{
	(($(counter "$1") >= $2)) || { echo "$1 is too low."; exit 1; }
}

echo "Linux $(uname -r) is up."
start
if [[ ${1:-} == --shell ]]; then
	echo "NFS is on /mnt and 9P on /9p; counters are in /sys/module/*/counters."
	echo "Nothing here is kept. Leave with exit."
	cd /mnt
	exec bash --norc
fi

head -c $size /dev/urandom >/tmp/large
copy_and_verify /mnt mount_nfs vers=4.2
show_counters
carried rdma_read_bytes $size
carried rdma_write_bytes $size

counters=/sys/module/p9rdma/counters
copy_and_verify /9p "${p9_mount[@]}"
copy_through_a_restart
show_counters
carried zero_copy_bytes $((2 * size))

echo "Demo passed: $(find $tree -type f | wc -l) files and $((size >> 20)) MiB" \
	"went both ways by RDMA, through svcrdma.ko and through p9rdma.ko."
