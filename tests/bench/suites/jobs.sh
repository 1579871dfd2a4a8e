# SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
# shellcheck shell=bash disable=SC2154 # the variables are pair/run.sh's
# Whole jobs on each kind of mount, of a sync export on a disk. Each runs on a new mount,
# and must yield what it does in the client's own memory. The jobs are in
# pair/agent/jobs.sh.
# bench-on: stock/card
# counted: client server
# rounds: 1
# limit-s: 21600

about title 'Whole jobs'
about layout 'by side'

kinds=()
declare -A types options

# kind SIDE LABEL TYPE OPTIONS: as for mount(8).
kind()
{
	side_is_wanted "$1" || return 0
	about "$1" "$2"
	kinds+=("$1")
	types[$1]=$3 options[$1]=$4
}

nfs=vers=4.2,proto=rdma,port=20049,retry=0
kind baseline 'NFS 4.2' nfs $nfs
kind noac 'NFS noac' nfs "$nfs,noac,lookupcache=none"
kind ours p9rdma p9rdma port=15640
kind 9p '-t 9p' 9p trans=p9rdma,port=15640
kind 9pnet_rdma 9pnet_rdma 9p trans=rdma,port=15640,privport,msize=65536
kind none v9fs p9rdma port=15640,v9fs
kind readahead readahead p9rdma port=15640,v9fs,cache=readahead
kind mmap mmap p9rdma port=15640,v9fs,cache=mmap
kind loose loose p9rdma port=15640,v9fs,cache=loose

# Those that have a goal. The others would take hours with the large tree.
compared='baseline|ours|9p|9pnet_rdma'

round_trips()
{
	local server_name=p9rdmad

	[[ ${types[$side]} != nfs ]] || server_name=nfsd
	whole_number "$(on server "calls_to_$server_name")"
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
	before=$(round_trips)
	measure_on kind "$@"
	after=$(round_trips)
	((after > 0)) || die "the server counted no call of '$name' on '$side'"
	sample round_trips $((after - before))
	on client unmount_kind
	yield=$(yield_on server)
	[[ $yield == "$expected" ]] || die "'$name' has a wrong result on '$side'"
}

# row CASE JOB INPUT [ARGUMENT]. A case with "again" in its name is the job's second run on
# a mount, which is to take no more requests than keep its lease.
row()
{
	local round turn side=local expected

	begin "$1" || return 0
	on_both "${makers[$3]}" "$3" "${sizes[$3]}"
	prepare_counting
	on client clear_scratch "${@:2}"
	if [[ ! -v has_run[$2] ]]; then
		on client run_job export "${@:2}" # reads the programs from the disk
		on client clear_scratch "${@:2}"
		has_run[$2]=
	fi
	measure_on export "${@:2}"
	expected=$(yield_on client)
	for ((round = 0; round < rounds; round++)); do
		for turn in "${!kinds[@]}"; do
			side=${kinds[(round + turn) % ${#kinds[@]}]}
			[[ $3 == large && $side != @($compared) ]] || on_a_mount "${@:2}"
		done
	done
	[[ $name != *again* || $target != stock/card ]] || target "$name" round_trips ours 5 100
}

# mean TITLE CASES SIDE AGAINST METRICS GOAL LIMIT WORST-GOAL WORST-LIMIT: see report/means.py.
# The mean of only some cases has no limit.
mean()
{
	[[ -z ${CASES:-} ]] || set -- "${@:1:6}" - "${@:8}"
	! is_reference || fields mean "$@" >>"$run/samples"
}

# In modules, and in MiB.
declare -A sizes=([small]=200 [large]=${LARGE_TREE:-20000} [short]=1 [long]=64) has_run=()
declare -A makers=([small]=make_tree [large]=make_tree [short]=make_data [long]=make_data)

on server export_from_disk "${scratch_disk:-}"
on_both prepare_for_jobs
on server serve_nfs_in_tree
on server serve_9p_alone
on client modprobe -a rpcrdma nfsv4 9p
on client use p9rdma drop_in=0
on client use 9pnet_rdma
export_dir=$(on server print_export)

first='^(?!.*again)' metadata='^(?!.*again).* tree$' both=client_$cost+server_$cost
mean 'p9rdma over NFS: round trips' "$first" ours baseline round_trips 0.5 0.55 1 1.1
mean 'p9rdma over NFS: instructions' "$first" ours baseline "$both" 0.5 0.75 1 1.4
mean 'p9rdma over NFS: without rep' '1 MiB at a time$' ours baseline \
	client_without_rep+server_without_rep - - 0.5 0.8
mean '-t 9p over 9pnet_rdma: round trips' "$metadata" 9p 9pnet_rdma round_trips 0.5 0.5 - -
mean "-t 9p over 9pnet_rdma: client's instructions" "$metadata" 9p 9pnet_rdma \
	"client_$cost" 0.45 0.55 - -

row 'write, 4 KiB at a time' write short 4K
row 'read, 4 KiB at a time' read short 4K
row 'write, 1 MiB at a time' write long 1M
row 'read, 1 MiB at a time' read long 1M
row 'read, 1 MiB at a time, again' read long 1M
for tree in small large; do
	row "untar, $tree tree" untar $tree
	row "cp -a, $tree tree" copy $tree
	row "rm -r, $tree tree" remove $tree
	row "ls -l, $tree tree" list $tree
	row "git clone, $tree tree" clone $tree
	row "git status, $tree tree" status $tree
	row "git status again, $tree tree" status $tree
	row "Python imports, $tree tree" import $tree
	row "Python imports again, $tree tree" import $tree
done
