# SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
# shellcheck shell=bash
# Sourced in a guest: an RDMA device, an NFS server and its mounts.

. "$(dirname "${BASH_SOURCE[0]}")/card.sh"

server=192.0.2.1
server6=2001:db8::1
fabric=${FABRIC:-}
: "${host:=1}" # the last part of this guest's own addresses
export_dir=/srv/export
counters=/sys/module/svcrdma/counters

# Its driver makes a card's network interface, and a soft device stands on one.
add_device()
{
	if [[ $fabric == mlx5 ]]; then
		[[ -e /sys/bus/pci/devices/$card_slot/driver ]] || bind_card bind
		name_card net0 rdma0
	fi
	ip link set net0 mtu 9000 up
	ip address replace "${server%1}$host/24" dev net0
	ip address replace "${server6%1}$host/64" dev net0 nodad
	[[ $fabric == mlx5 ]] || rdma link add rdma0 type "$fabric" netdev net0
}

remove_device()
{
	if [[ $fabric == mlx5 ]]; then bind_card unbind; else rdma link delete rdma0; fi
}

# join_network alone|server|client: makes net0 and rdma0.
join_network()
{
	modprobe rdma_ucm
	[[ $fabric != rxe ]] || modprobe rdma_rxe
	if [[ $fabric == mlx5 ]]; then
		load_card_driver
	elif [[ $1 == alone ]]; then
		ip link add net0 type dummy
	else
		modprobe virtio_net
		ip link set eth0 name net0
	fi
	add_device
}

# export_as OPTION. async, as an emulated disk's flushes would take most time.
export_as()
{
	exportfs -o "rw,async,no_root_squash,no_subtree_check,fsid=1,$1" \
		"*:$export_dir"
}

# nfsd gives it only a second, so this waits until it is ready.
start_nfsdcld()
{
	local - pid deadline=$((SECONDS + 60))
	set +x

	pid=$(setsid nfsdcld --foreground &>/dev/null 3>&- 5>&- & echo $!)
	echo "$pid" >/run/nfsdcld.pid
	until grep -qs '^inotify' "/proc/$pid"/fdinfo/*; do
		((SECONDS < deadline)) || return
		sleep 0.1
	done
}

# Everything that nfsd needs around it. Once a boot.
start_daemons()
{
	modprobe nfsd
	mkdir -p "$export_dir" /run/rpc_pipefs /run/rpcbind
	mount -t nfsd nfsd /proc/fs/nfsd
	mount -t rpc_pipefs rpc_pipefs /run/rpc_pipefs
	rpcbind
	export_as secure
	rpc.mountd
	start_nfsdcld
}

# No client of an earlier server is coming back to reclaim anything.
end_grace()
{
	echo Y 2>/dev/null >"$1" || grep -q Y "$1"
}

start_nfsd()
{
	# A small machine defaults to less. The kernel cuts this to its largest.
	echo $((4 << 20)) >/proc/fs/nfsd/max_block_size
	rpc.nfsd --rdma=20049 "${nfsd_threads:-8}"
	end_grace /proc/fs/nfsd/v4_end_grace
	end_grace /proc/fs/lockd/nlm_end_grace
}

# Once nfsd has gone, nfsdcld spins on the pipe that it had from it.
stop_nfsd()
{
	local threads

	threads=$(</proc/fs/nfsd/threads)
	rpc.nfsd 0
	((threads)) || return 0
	kill -KILL "$(</run/nfsdcld.pid)"
	start_nfsdcld
}

# Ours first, so that it serves; the client is the in-tree rpcrdma.
load_modules()
{
	modprobe svcrdma
	modprobe rpcrdma
}

# mount_nfs OPTIONS [DIRECTORY]
mount_nfs()
{
	mkdir -p "${2:-/mnt}"
	mount -t nfs -o "proto=rdma,port=20049,nolock,retry=0,$1" \
		"$server:$export_dir" "${2:-/mnt}"
}

# So that what is read next comes from the server.
remount_nfs()
{
	umount /mnt
	mount_nfs "$1"
}

# For one that is missing it prints no number, so that arithmetic on it fails too.
counter()
{
	local - value
	set +x
	read -r value <"$counters/$1" || { echo "<no counter $1>"; return 1; }
	echo "$value"
}
