#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
# A guest's first process. Runs the command in /rdmaxx/job on the second serial
# port, and powers off.

export PATH=/rdmaxx/bin:/usr/sbin:/usr/bin HOME=/root

mount -t proc proc /proc
mount -t sysfs sys /sys
mount -t debugfs debug /sys/kernel/debug
mount -t tmpfs run /run
mount -t tmpfs tmp /tmp
ln -s /proc/self/fd /dev/fd
ln -s /proc/self/fd/0 /dev/stdin
ln -s /proc/self/fd/1 /dev/stdout
ln -s /proc/self/fd/2 /dev/stderr
echo guest >/proc/sys/kernel/hostname
echo '127.0.0.1 localhost guest' >/etc/hosts
ip link set lo up

mkdir -p "/lib/modules/$(uname -r)/updates"
find /rdmaxx -maxdepth 1 -name '*.ko' -exec mv -t "/lib/modules/$(uname -r)/updates" {} +
depmod
[[ ! -e /rdmaxx/bin/mount.p9rdma ]] || ln -s /rdmaxx/bin/mount.p9rdma /sbin/

for cpu in /sys/devices/system/cpu/cpu*/online; do
	[[ ! -e $cpu ]] || echo 1 >"$cpu"
done

cd /rdmaxx || exit
exec 0<>"/dev/${JOB_TTY:-ttyS1}"
read -ra command <job
# The end of a session discards what its port has yet to send. Changing a
# setting waits for that.
setsid --wait --ctty sh -c '"$@"; stty sane' - "${command[@]}" >&0 2>&0
echo o >/proc/sysrq-trigger
sleep 60
