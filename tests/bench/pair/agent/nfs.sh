# SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
# shellcheck shell=bash disable=SC2154 # the variables are the agent's
# Sourced by the agent: one nfsd that serves through both transports, and TCP.

declare -A nfs_port=([ours]=20050 [baseline]=20049 [tcp]=2049)
fsid=20050

cld_is_ready()
{
	find "/proc/$(pgrep -nx nfsdcld)/fd" -lname '*inotify*' | grep -q .
}

# Those that are not running already.
start_nfs_daemons()
{
	mountpoint -q /run/rpc_pipefs ||
		mount_for_now /run/rpc_pipefs -t rpc_pipefs rpc_pipefs
	mkdir -p /run/rpcbind
	pgrep -x nfsdcld >/dev/null || daemon nfsdcld --foreground
	pgrep -x rpcbind >/dev/null || daemon rpcbind -f
	eventually 60 rpcinfo -t "$server" portmapper >&2
	pgrep -x rpc.mountd >/dev/null || daemon rpc.mountd --foreground
	eventually 60 rpcinfo -t "$server" mountd 3 >&2
	eventually 60 cld_is_ready
}

# A machine has one nfsd, which is not ours to share.
prepare_nfsd()
{
	modprobe nfsd
	mountpoint -q /proc/fs/nfsd || mount_for_now /proc/fs/nfsd -t nfsd nfsd
	(($(</proc/fs/nfsd/threads) == 0)) || in_use "nfsd is running"
}

# start_nfsd sync|async [RPC.NFSD-OPTION...]
start_nfsd()
{
	make_export
	exportfs -io "rw,$1,no_root_squash,no_subtree_check,fsid=$fsid" \
		"$client:$export_dir"
	at_end exportfs -u "$client:$export_dir"
	start_nfs_daemons
	set_for_now /proc/fs/nfsd/max_block_size $((1 << 20))
	at_end rpc.nfsd 0
	rpc.nfsd "${@:2}" 8
	end_grace /proc/fs/nfsd/v4_end_grace
	end_grace /proc/fs/lockd/nlm_end_grace
}

# start_nfsd_with TRANSPORT [RPC.NFSD-OPTION...]: the first is svcrdma's name.
start_nfsd_with()
{
	start_nfsd async "${@:2}"
	echo "$1 ${nfs_port[ours]}" >/proc/fs/nfsd/portlist
}

serve_nfs_in_tree()
{
	prepare_nfsd
	[[ ! -d /sys/module/svcrdma ]] || in_use "svcrdma is loaded"
	use rpcrdma
	start_nfsd sync --rdma="${nfs_port[baseline]}"
}

calls_to_nfsd()
{
	awk '$1 == "rpc" { print $2 }' /proc/net/rpc/nfsd
}

# serve_nfs VERSION [SVCRDMA-OPTION...]
serve_nfs()
{
	prepare_nfsd
	load svcrdma transport=rdmaxx "${@:2}"
	use rpcrdma
	# With a delegation, NFSv4 would not ask the server.
	[[ $1 == 3 ]] || set_for_now /proc/sys/fs/leases-enable 0
	start_nfsd_with rdmaxx --rdma="${nfs_port[baseline]}"
}

serve_nfs_alone()
{
	prepare_nfsd
	use svcrdma transport=rdmaxx
	start_nfsd_with "$(</sys/module/svcrdma/parameters/transport)"
}

bytes_by_rdma()
{
	cat /sys/module/svcrdma/counters/rdma_read_bytes
}

# mount_nfs_alone EXPORT VERSION: on nfs-VERSION.
mount_nfs_alone()
{
	modprobe rpcrdma
	mount_for_now "$work/nfs-$2" -t nfs "$server:$1" \
		-o "vers=$2,port=${nfs_port[ours]},proto=rdma,nolock,retry=0"
}

# mount_nfs_sides EXPORT VERSION: on nfs-ours, nfs-baseline and nfs-tcp.
mount_nfs_sides()
{
	local side options

	modprobe -a rpcrdma nfs
	for side in "${!nfs_port[@]}"; do
		options=vers=$2,port=${nfs_port[$side]},proto=rdma
		[[ $side != tcp ]] || options=${options%rdma}tcp
		# Or NFSv4 would find that it knows this server, and share a connection.
		[[ $2 == 3 ]] ||
			set_for_now /sys/module/nfs/parameters/nfs4_unique_id "bench-$side"
		mount_for_now "$work/nfs-$side" -t nfs "$server:$1" \
			-o "$options,acregmin=0,acregmax=0,nolock,nosharecache,retry=0"
	done
}

# For new connections. The in-tree default differs between kernels.
grant_equal_credits()
{
	set_for_now /proc/sys/sunrpc/svc_rdma/max_requests \
		"$(</sys/module/svcrdma/parameters/max_requests)"
}

# crowd SIDE CONNECTIONS DEPTH COUNT ROUNDS
crowd()
{
	ulimit -n $(($2 + 1024))
	nfs-crowd "$server" "${nfs_port[$1]}" $fsid "${@:2}"
}
