# SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
# shellcheck shell=bash disable=SC2154 # the variables are pair/run.sh's
# p9rdmad against its release 0.1.0, which passes every request on to diod. The
# client is p9rdma, uncached.
# bench-on: stock/card
# counted: server

[[ -e build/peer/p9rdmad-0.1.0 ]] || die "this suite needs the project's git history"
about title '9P server'
about baseline 0.1.0
on server serve_9p_releases
on server listener bare-verbs "$server" "$floor_port"
on client mount_9p_releases "$(on server print_export)"

served_by_us()
{
	on client requests_to 15640
}

# KIND BYTES DEPTH COUNT SIDE
on_its_mount()
{
	[[ $1/$5 == open/floor ]] || operate "9p-$5" "$@"
}

compare 'stat' 0.45 on_its_mount stat 0 1 200
compare 'read 4 KiB' 0.45 on_its_mount read 4096 1 200
compare 'write 4 KiB' 0.45 on_its_mount write 4096 1 150
compare 'read 4 KiB, 16 at a time' 0.45 on_its_mount read 4096 16 200
compare 'open and close' 0.6 on_its_mount open 0 1 60
compare 'read 1 MiB' 0.30 on_its_mount read 1048576 1 6
compare 'write 1 MiB' 0.30 on_its_mount write 1048576 1 6
