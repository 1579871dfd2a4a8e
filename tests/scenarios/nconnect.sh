# SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
# shellcheck shell=bash
# One guest, as server and client, with four connections to a mount.
# runs-on: stock/mlx5
# soak-on: debug/mlx5 debug/siw stock/mlx5-few-receives

. tests/guest/checks.sh

serve
for version in 3 4.0 4.1 4.2; do
	accepted=$(counter connections_accepted)
	mount_nfs vers=$version,nconnect=4
	verify_io --direct=1 --bs=64k --size=128k --numjobs=4
	# That client ignores the option for NFSv4 over RDMA.
	[[ $version/$(uname -r) == 4.?/6.1.* ]] && expected=1 || expected=4
	check "$(counter connections_accepted) - $accepted == $expected"
	umount /mnt
	eventually 20 all_connections_closed
done
served_cleanly
