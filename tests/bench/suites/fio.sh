# SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
# shellcheck shell=bash disable=SC2034,SC2154 # the variables are pair/run.sh's
# fio's wall time for the rows of nfs and 9p. The counter would slow one machine
# down and change its clock, so these run without it.
# bench-on: stock/card
# counted: none

about title 'fio'
about method "microseconds for each operation, by the client's clock"
on server serve_nfs "${NFS_VERSION:-3}"
on server serve_9p_sides
export_dir=$(on server print_export)
on client mount_nfs_sides "$export_dir" "${NFS_VERSION:-3}"
on client mount_9p_sides "$export_dir"

# job_length KIND BYTES DEPTH. fio does a stat only when it starts a loop.
job_length()
{
	if [[ $1 == stat ]]; then
		echo "--loops=$((($3 > 1 ? 20 : 100) * scale))"
	else
		echo "--time_based --runtime=$((scale > 1 ? 1000 : $2 > 4096 ? 600 : 200))ms"
	fi
}

# served_by_us nfs|9p
served_by_us()
{
	if [[ $1 == nfs ]]; then
		whole_number "$(on server cat /sys/module/svcrdma/counters/calls)"
	else
		whole_number "$(on client cat /sys/module/p9rdma/counters/requests)"
	fi
}

# row CASE PROTOCOL KIND BYTES DEPTH [BASELINE'S-MOUNT]
# Many short jobs, so that a disturbance hits both of a pair or spoils only that
# pair. The first pair warms up.
row()
{
	local pair=("$2-ours" "$2-${6:-baseline}") mounts=() n times mount time due

	begin "$1" || return 0
	for ((n = 0; n <= 2 * rounds + 1; n++)); do
		mounts+=("${pair[n % 2]}" "${pair[1 - n % 2]}")
	done
	due=$(served_by_us "$2")
	times=$(on client time_with_fio "${@:3:3}" "$(job_length "${@:3:3}")" "${mounts[@]}")
	(($(wc -l <<<"$times") == ${#mounts[@]})) || die "fio left out a job: $times"
	while read -r mount time; do
		side=baseline
		[[ $mount != *-ours ]] || side=ours due=$((due + $(whole_number "${time#*/}")))
		sample microseconds "$time"
	done < <(tail -n +3 <<<"$times")
	(($(served_by_us "$2") >= due)) || die "fio counted more than our module carried"
	target "$name" microseconds interval 1 1.15
}

for depth in 1 16; do
	suffix=
	((depth == 1)) || suffix=" x$depth"
	row "GETATTR$suffix" nfs stat 4096 $depth
	row "READ 4 KiB$suffix" nfs read 4096 $depth
	row "WRITE 4 KiB$suffix" nfs write 4096 $depth
done
row 'READ 1 MiB' nfs read 1048576 1
row 'WRITE 1 MiB' nfs write 1048576 1

row '9P stat' 9p stat 4096 1
for kind in read write; do
	row "9P $kind 4 KiB" 9p $kind 4096 1
	row "9P $kind 1 MiB" 9p $kind 1048576 1 baseline-1m
done
