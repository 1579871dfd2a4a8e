# SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
# shellcheck shell=bash disable=SC2154 # the variables are pair/run.sh's
# For check-hosts.sh: the right bytes pass through svcrdma, both ways.
# counted: none

on server serve_nfs_alone
export_dir=$(on server print_export)
before=$(whole_number "$(on server bytes_by_rdma)")
for version in 3 4.2; do
	on client mount_nfs_alone "$export_dir" $version
	on client verify_mount "nfs-$version" "$scale" direct buffered mapped
	same_on_both "nfs-$version"
done
(($(whole_number "$(on server bytes_by_rdma)") > before)) ||
	die "svcrdma did not carry the data"
