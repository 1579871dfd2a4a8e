# SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
# shellcheck shell=bash disable=SC2154 # from scripts/guest/nfs.sh
# Sourced by the agent: one nfsd that serves through both transports, and TCP.

declare -A nfs_route=([ours]='proto=rdma,port=20050'
	[baseline]='proto=rdma,port=20049' [tcp]='proto=tcp,port=2049')

serve_nfs()
{
	local n

	mkdir -p "$export_dir"
	mount -t tmpfs export "$export_dir"
	head -c 1M /dev/urandom >"$export_dir/0"
	for n in {1..15}; do
		printf '%4096s' '' >"$export_dir/$n"
	done
	modprobe rpcrdma
	modprobe svcrdma transport=rdmaxx "$@"
	start_daemons
	echo 0 >/proc/sys/fs/leases-enable
	echo $((1 << 20)) >/proc/fs/nfsd/max_block_size
	rpc.nfsd --rdma=20049 8
	echo 'rdmaxx 20050' >/proc/fs/nfsd/portlist
	end_grace /proc/fs/nfsd/v4_end_grace
	end_grace /proc/fs/lockd/nlm_end_grace
}

# mount_side SIDE VERSION
mount_side()
{
	modprobe -a rpcrdma nfs
	# Or NFSv4 would find that it knows this server, and use one connection.
	echo "bench-$1" >/sys/module/nfs/parameters/nfs4_unique_id
	mkdir -p "/mnt/$1"
	mount -t nfs -o "${nfs_route[$1]},vers=$2,nolock,nosharecache,retry=0" \
		"$server:$export_dir" "/mnt/$1"
}
