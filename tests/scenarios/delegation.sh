# SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
# shellcheck shell=bash
# One guest, as server and client. A process on the server opens a file that the
# client holds a delegation for, so the server must call the client back.
# runs-on: stock/mlx5 debug/siw stock/mlx5-bounce debug/mlx5
# soak-on: stock/mlx5-few-receives

. tests/guest/checks.sh

bind_conn_to_session=41 write=38

# How many times nfsd has run an NFSv4 operation.
operations()
{
	awk -v op="$1" '$1 == "proc4ops" { print $(3 + op) }' /proc/net/rpc/nfsd
}

serve
echo old >"$export_dir/file"
mount_nfs vers=4.1
eventually 20 sh -c 'grep "callback state: UP" /proc/fs/nfsd/clients/*/info'
exec 4</mnt/file
grep 'type: deleg' /proc/fs/nfsd/clients/*/states

answered=$(counter callback_replies)
# With no recall, this would wait 45 s for the lease to be broken.
timeout 20 sh -c "echo new >$export_dir/file"
check "$(counter callback_replies) > $answered"
exec 4<&-
grep new /mnt/file

binds=$(operations $bind_conn_to_session) writes=$(operations $write)
verify_io --direct=1 --bs=16k --size=256k --numjobs=8
check "$(operations $write) - $writes == 128"
check "$(operations $bind_conn_to_session) == $binds"
grep 'callback state: UP' /proc/fs/nfsd/clients/*/info
umount /mnt
check "$(counter callbacks) == $(counter callback_replies)"
served_cleanly
