# SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
# shellcheck shell=bash disable=SC2034,SC2154 # the variables are pair/run.sh's
# p9rdmad against diod, which Debian builds for TCP only, and beside nfsd with
# NFSv4.2 over svcrdma. The clients cache nothing.
# bench-on: stock/card
# counted: server

about title '9P server'
about baseline diod
other_sides=(nfsd floor)
declare -A mounts=([ours]=9p-none [baseline]=9p-tcp [nfsd]=nfs-ours [floor]=-)

on server serve_9p_alone
on server serve_9p_over_tcp
on server serve_nfs 4.2
on server listener bare-verbs "$server" "$floor_port"
export_dir=$(on server print_export)
on client mount_9p_alone none
on client mount_9p_over_tcp "$export_dir"
on client mount_nfs_sides "$export_dir" 4.2

served_by_us()
{
	on client requests_to 15640
}

# KIND BYTES DEPTH COUNT SIDE
on_its_mount()
{
	[[ $1/$5 == open/floor ]] || operate "${mounts[$5]}" "$@"
}

compare 'stat' 0.80 0.72 on_its_mount stat 0 1 200
compare 'read 4 KiB' 0.85 0.72 on_its_mount read 4096 1 200
compare 'write 4 KiB' 0.85 0.77 on_its_mount write 4096 1 150
compare 'read 4 KiB, 16 at a time' 0.55 0.45 on_its_mount read 4096 16 200
compare 'open and close' 1 1.25 on_its_mount open 0 1 60
compare 'read 1 MiB' 0.40 0.37 on_its_mount read 1048576 1 6
compare 'write 1 MiB' 0.45 0.48 on_its_mount write 1048576 1 6
