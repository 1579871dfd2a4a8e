# SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
# shellcheck shell=bash
# One guest, as server and client. Living with the in-tree rpcrdma.
# runs-on: stock/mlx5
# soak-on: debug/mlx5

. tests/guest/checks.sh

# If rpcrdma came first, we say what to do.
modprobe rpcrdma
fails 'resource busy' modprobe svcrdma
logged 'svcrdma: the in-tree rpcrdma already serves "rdma".*rmmod rpcrdma'

for name in '' 9p 'a b' 'a%s' 'rdmä' abcdefghijklmnop; do
	fails 'Invalid argument' modprobe svcrdma "transport=\"$name\""
done
logged 'svcrdma: transport must be 1 to 15 letters and digits'
fails 'resource busy' modprobe svcrdma transport=tcp
logged 'svcrdma: the name "tcp" is taken'

# Under another name, both serve at once.
modprobe svcrdma transport=rdmaxx
start_nfsd
echo 'rdmaxx 20050' >/proc/fs/nfsd/portlist
mount_nfs vers=4.1
verify_io --direct=1 --bs=64k --size=256k
check "$(counter calls) == 0"
remount_nfs vers=4.1,port=20050
verify_io --direct=1 --bs=64k --size=256k
served_cleanly
umount /mnt
stop_nfsd
unload svcrdma
unload rpcrdma

# With the shipped configuration, loading the client loads us first.
modinfo -F depends svcrdma >/tmp/depends
fails 1 grep rpcrdma /tmp/depends
cp /rdmaxx/svcrdma.conf /etc/modprobe.d/
trap 'rm /etc/modprobe.d/svcrdma.conf' EXIT
modprobe xprtrdma
start_nfsd
mount_nfs vers=4.1
served_cleanly
