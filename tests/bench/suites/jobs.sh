# SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
# shellcheck shell=bash disable=SC2154 # the variables are pair/run.sh's
# Whole jobs on each kind of mount. Each runs on a new mount, and must yield what it
# does in the client's own memory. The jobs are in pair/agent/jobs.sh.
# bench-on: stock/card
# counted: client server
# rounds: 1

about title 'Whole jobs'
about layout 'by side'

kinds=()
declare -A types options

# kind SIDE LABEL TYPE OPTIONS: as for mount(8). A type needs a round_trips_TYPE.
kind()
{
	side_is_wanted "$1" || return 0
	about "$1" "$2"
	kinds+=("$1")
	types[$1]=$3 options[$1]=$4
}

nfs=vers=4.2,proto=rdma,port=20050,retry=0
kind baseline 'NFS 4.2' nfs $nfs
kind noac 'NFS noac' nfs "$nfs,noac,lookupcache=none"
kind ours p9rdma p9rdma port=15640
kind none v9fs p9rdma port=15640,v9fs
kind readahead readahead p9rdma port=15640,v9fs,cache=readahead
kind mmap mmap p9rdma port=15640,v9fs,cache=mmap
kind loose loose p9rdma port=15640,v9fs,cache=loose

round_trips_nfs()
{
	on server cat /sys/module/svcrdma/counters/calls
}

round_trips_p9rdma()
{
	on client requests_to 15640
}

# What the last job printed, and what it left on that machine.
yield_on()
{
	on client sum_of_output
	on "$1" sum_of_scratch
}

# measure_on export|kind JOB ARGUMENT...: only real hosts have a time that means much.
measure_on()
{
	local microseconds

	microseconds=$(on client measure_job "$@")
	[[ $target != hosts ]] || sample milliseconds "$(whole_number "$microseconds")/1000"
}

# on_a_mount JOB ARGUMENT...
on_a_mount()
{
	local before after yield

	on server clear_scratch "$@"
	on client mount_kind "${types[$side]}" "${options[$side]}" "$export_dir"
	[[ $name != *again* ]] || on client run_job kind "$@"
	before=$(whole_number "$("round_trips_${types[$side]}")")
	measure_on kind "$@"
	after=$(whole_number "$("round_trips_${types[$side]}")")
	((after > 0)) || die "our modules did not carry '$name' on '$side'"
	sample round_trips $((after - before))
	[[ $side != baseline ]] || goal=$((after - before))
	on client unmount_kind
	yield=$(yield_on server)
	[[ $yield == "$expected" ]] || die "'$name' has a wrong result on '$side'"
}

# row CASE LIMIT JOB INPUT [ARGUMENT]: the limit is of round trips, on "ours". Its goal is
# what NFS takes. A case with "again" in its name is the job's second run on a mount.
row()
{
	local round turn side=local goal=- expected

	begin "$1" || return 0
	on_both "${makers[$4]}" "$4" $((sizes[$4] * growth))
	prepare_counting
	target "$name" "client_$cost" ratio 1 -
	on client clear_scratch "${@:3}"
	on client run_job export "${@:3}" # reads the programs from the disk
	on client clear_scratch "${@:3}"
	measure_on export "${@:3}"
	expected=$(yield_on client)
	for ((round = 0; round < rounds; round++)); do
		for turn in "${!kinds[@]}"; do
			side=${kinds[(round + turn) % ${#kinds[@]}]}
			on_a_mount "${@:3}"
		done
	done
	[[ $target != stock/card ]] || target "$name" round_trips ours $goal "$2"
}

# job CASE JOB SMALL-TREE'S-LIMIT LARGE-TREE'S-LIMIT
job()
{
	local -A limits=([small]=$3 [large]=$4)

	row "$1, $tree tree" "${limits[$tree]}" "$2" "$tree"
}

# In modules, and in MiB. Real hosts have five times as much.
declare -A sizes=([small]=50 [large]=500 [short]=1 [long]=16)
declare -A makers=([small]=make_tree [large]=make_tree [short]=make_data [long]=make_data)
growth=$((scale < 5 ? scale : 5))

on_both prepare_for_jobs
on server serve_nfs_alone
on server serve_9p_alone
on client modprobe -a rpcrdma nfsv4 9p
on client use p9rdma drop_in=0
export_dir=$(on server print_export)

row 'write, 4 KiB at a time' 270 write short 4K
row 'read, 4 KiB at a time' 14 read short 4K
row 'write, 1 MiB at a time' 25 write long 1M
row 'read, 1 MiB at a time' 25 read long 1M
for tree in small large; do
	job 'untar' untar 430 4300
	job 'cp -a' copy 700 6750
	job 'rm -r' remove 85 740
	job 'ls -l' list 18 115
	job 'git clone' clone 590 3500
	job 'git status' status 50 150
	job 'git status again' status 5 5
	job 'Python imports' import 90 800
	job 'Python imports again' import 5 5
done
