# SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
# shellcheck shell=bash
# One guest, as server and client. nfsd stops and the module unloads under a
# client that is writing; the client reconnects and loses nothing.
# runs-on: stock/rxe debug/siw
# soak-on: debug/rxe

. tests/guest/checks.sh

rm -f /tmp/enough
serve
mount_nfs vers=3
until [[ -e /tmp/enough ]]; do
	head -c 256K /dev/urandom
	sleep 0.05
done 2>/dev/null | tee /tmp/data |
	dd of=/mnt/data iflag=fullblock oflag=direct bs=256K status=none &
trap 'touch /tmp/enough' EXIT
eventually 60 test -s "$export_dir/data"

stop_nfsd
all_connections_closed
unload svcrdma
modprobe svcrdma
start_nfsd

eventually 120 grep -qvx 0 "$counters/rdma_read_bytes"
touch /tmp/enough
wait $!
cmp /tmp/data "$export_dir/data"
