# SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
# shellcheck shell=bash
# One guest, as server and client. A listener made through portlist serves IPv4
# and IPv6 on one port, and a port that is taken is refused.
# runs-on: stock/mlx5 debug/siw
# soak-on: debug/mlx5

. tests/guest/checks.sh

load_modules

# With no threads, a client is accepted and waits, until the listener closes.
echo 'rdma 20049' >/proc/fs/nfsd/portlist
SERVER=$server wire-test --gtest_filter='Connect.offers*' >/dev/null &
eventually 30 grep -qx 1 "$counters/connections_accepted"
stop_nfsd
all_connections_closed
fails 1 wait $!

echo 'rdma 20049' >/proc/fs/nfsd/portlist
check "$(grep -c '^rdma 20049$' /proc/fs/nfsd/portlist) == 2"
fails 'already in use|Cannot assign' tee /proc/fs/nfsd/portlist <<<'rdma 20049'
logged 'svcrdma: cannot listen on 0.0.0.0:20049: .*the port is taken'
rpc.nfsd 2

mount_nfs vers=4.2
umount /mnt
mount -t nfs -o proto=rdma6,port=20049,vers=4.2,retry=0 \
	"[$server6]:$export_dir" /mnt
grep -F "address: \"[$server6]:0\"" /proc/fs/nfsd/clients/*/info
check "$(counter connections_accepted) == 3"
served_cleanly
