# SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
# shellcheck shell=sh
# Part of rdmaxx-dkms's postinst and postrm, which stop and unload nothing.

# print_steps WHAT: how to switch to it, if a transport is loaded.
print_steps()
{
	loaded=
	for module in rpcrdma svcrdma 9pnet_rdma p9rdma; do
		[ ! -d /sys/module/$module ] || loaded="$loaded $module"
	done
	[ "$loaded" ] || return 0
	cat <<-EOT

		rdmaxx: the modules that are loaded go on serving. To switch to $1,
		reboot; or unmount all NFS and 9P over RDMA on this machine, and run:

		    systemctl stop nfs-server     # on an NFS server
		    rmmod$loaded
		    systemctl start nfs-server

	EOT
}
