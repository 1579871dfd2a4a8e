# SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
# shellcheck shell=bash
# One guest, as server and client. Options, their text, and each way to fail.
#
#   net0 192.0.2.1 has the RDMA device; plain0 198.51.100.1 has none
#
# runs-on: stock/mlx5
# soak-on: debug/siw

. tests/guest/9p.sh

options=port=5641,sq=8,rq=9,timeout=20000,privport,msize=32768

# The text of the in-tree module, which also keeps ours from taking its name.
modprobe 9pnet_rdma
serve_export --port 5641
mount_in_tree $options
grep ' /mnt ' /proc/mounts >/tmp/in-tree
umount /mnt
fails 'resource busy' modprobe p9rdma
logged 'p9rdma: .*rmmod 9pnet_rdma'
modprobe p9rdma drop_in=0
with_retries mount_9p $options
check "$(counter mounts) == 0"
umount /mnt
mount -t 9p -o trans=p9rdma,port=5641 "$server" /mnt
check "$(counter mounts) == 1"
umount /mnt
unload p9rdma
unload 9pnet_rdma

# With our configuration, a mount loads our module by itself.
cp p9rdma.conf /etc/modprobe.d
mount_9p $options
rm /etc/modprobe.d/p9rdma.conf
check "$(counter mounts) == 1"
grep ' /mnt ' /proc/mounts | sed 's/,p9rdma_id=[0-9]* / /' | diff /tmp/in-tree -
fails 'in use' rmmod p9rdma
umount /mnt
mount -t 9p -o trans=p9rdma,port=5641 "[$server6]" /mnt
check "$(counter mounts) == 2"
umount /mnt
stop_9p

for address in 192.0.2 192.0.2.256 192.0.2.1:5640 server $'192.0.2.1\nx' ::g; do
	mount_fails EINVAL "$address" port=5640 'not an IPv4 or IPv6 address'
done
mount_fails EINVAL "$server" sq=0 'sq and rq'
mount_fails EINVAL "$server" rq=4000000000 'sq and rq'
mount_fails EINVAL "$server" port=0 port
mount_fails EINVAL "$server" timeout=0 timeout
mount_fails ECONNREFUSED "$server" port=5640 'nothing serves that port'
mount_fails ENETUNREACH 203.0.113.1 port=5640 'no route'

ip link add plain0 type veth peer plain1
trap 'ip link delete plain0' EXIT
ip link set plain1 up
ip link set plain0 up
ip address add 198.51.100.1/24 dev plain0
ip neighbour add 198.51.100.2 lladdr 02:00:00:00:00:02 dev plain0
mount_fails ENODEV 198.51.100.2 port=5640 'no RDMA device'
mount_fails ETIMEDOUT 198.51.100.3 timeout=500 'no host has that address'

start_faulty mute
mount_fails ETIMEDOUT "$server" timeout=1500 'did not answer'
stop_faulty

# A server that does not know us.
start_faulty no-reads
mount_faulty
grep ' /mnt .*msize=65536' /proc/mounts
# Only iWARP needs them, and siw grants what is asked, whatever its program says.
fails 1 logged 'grants no RDMA Reads'
umount /mnt
fails 'Invalid argument' tee /sys/module/p9rdma/parameters/legacy_msize <<<1
echo 98304 >/sys/module/p9rdma/parameters/legacy_msize
mount_faulty
grep ' /mnt .*msize=98304' /proc/mounts
umount /mnt
stop_faulty
