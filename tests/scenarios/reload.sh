# SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
# shellcheck shell=bash
# One guest, as server and client. Stop nfsd, unload and start again, again and again,
# while a 4.1 client with a backchannel was only just there.
# runs-on: stock/mlx5
# soak-on: debug/siw

. tests/guest/checks.sh

load_modules
head -c 300000 /dev/urandom >/tmp/data
for round in $(seq "$(lasting 3 10)"); do
	start_nfsd
	mount_nfs vers=4.1
	cp /tmp/data "/mnt/$round"
	dd if="/mnt/$round" iflag=direct bs=1M status=none | cmp /tmp/data
	fails 'in use' rmmod svcrdma
	umount /mnt
	stop_nfsd
	served_cleanly
	all_connections_closed
	unload svcrdma
	modprobe svcrdma
done
