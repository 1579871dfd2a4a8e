# SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
# shellcheck shell=bash
# One guest. The server takes ten seconds to send one read's data. A probe by Read
# in that time would meet siw while it is sending, and end the connection.
# runs-on: debug/siw

. tests/guest/9p.sh

modprobe p9rdma
head -c 256K /dev/urandom >"$export_dir/data"

# Or TCP would take all of it from siw at once.
buffers=$(</proc/sys/net/ipv4/tcp_wmem)
echo 4096 16384 16384 >/proc/sys/net/ipv4/tcp_wmem
serve_export
mount_ours msize=1048600
exec 5</mnt/data
tc qdisc add dev lo root netem rate 200kbit
start=$(now_ms)
status=0
timeout 40 dd bs=256K count=1 of=/tmp/got <&5 || status=$?
end=$(now_ms)
tc qdisc delete dev lo root
echo "$buffers" >/proc/sys/net/ipv4/tcp_wmem

check "$(counter connections_lost) + $(counter reconnects) == 0"
check "status == 0 && $end - $start > 8000"
cmp "$export_dir/data" /tmp/got
exec 5<&-
umount /mnt
stop_9p
