#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
# Usage, in a guest: run.sh [--soak] alone|server|client
# Sets the guest up, and runs each scenario whose file the host names, with its
# transcript on the console. Answers each time with any "skipped REASON", and then "ok"
# or "FAILED". If it first says "kmemleak", the host may name that too.

# shellcheck disable=SC2034 # for the scenarios
[[ $1 != --soak ]] || { soak=yes; shift; }
role=$1
exec 3>&1 4<&0 >/dev/console 2>&1 </dev/null
. tests/guest/checks.sh
. tests/guest/alarms.sh
. tests/guest/failure.sh

# Other machines have no RDMA device, and so no use for NFS.
has_fabric()
{
	[[ $fabric == @(mlx5|rxe|siw) ]]
}

# The connection manager picks a port without asking TCP, where siw then binds
# it. So its range must hold no TCP listener: neither the daemons', which have
# their ports by now, nor those that come and go with nfsd and with mounts.
# Nor may a port linger there, as after each question to rpcbind or mountd.
reserve_source_ports()
{
	modprobe nfs
	echo 4045 >/proc/sys/fs/nfs/nlm_tcpport
	echo 4046 >/sys/module/nfs/parameters/callback_tcpport
	echo 61000 65535 >/proc/sys/net/ipv4/ip_local_port_range
	echo 0 >/proc/sys/net/ipv4/tcp_max_tw_buckets
}

# It acts on a doorbell only after the driver has gone on, as a real one does.
settle_card()
{
	[[ $fabric == mlx5 ]] || return 0
	card link 1
	card loss 0
	card delay_us 50
	card tolerance 0
}

set_up()
{
	has_fabric || return 0
	join_network "$role"
	settle_card
	[[ $role == client ]] || start_daemons
	[[ $fabric != siw ]] || reserve_source_ports
}

# Each scenario starts with no mount, no server, and no transport loaded.
clean_up()
{
	has_fabric || return 0
	umount -a -f -t nfs,nfs4,9p,p9rdma
	pkill -KILL -f '^(p9rdmad|diod|faulty-9p-server|rogue-9p-client) ' || true
	unload p9rdma
	unload 9pnet_rdma
	unload grant_retries
	[[ $role == client ]] || stop_nfsd
	unload svcrdma
	unload rpcrdma
	rm -rf "${export_dir:?}"/* /var/lib/p9rdmad
	[[ $role == client ]] || chmod 755 "$export_dir"
	settle_card
}

scenario()
{
	PS4='+ $SECONDS '
	set -x
	# shellcheck source=/dev/null
	. "$1"
	[[ $role == alone ]] || "as_$role"
}

# step NAME COMMAND...: the command fails at its first error. After a failure, the
# host asks for no other scenario.
step()
{
	local name=$1 status
	shift

	echo "######## $name"
	(name_failures /dev/console; set -euo pipefail; "$@") 4<&-
	status=$?
	if [[ $1 == scenario && $status == 0 ]]; then
		(name_failures /dev/console; set -e; clean_up) 4<&-
		status=$?
	fi
	kernel_is_quiet || status=1
	if ((status == 0)); then
		echo ok >&3
		return
	fi
	echo "#### $name failed"
	stty sane </dev/console # which waits until the host has all that
	echo FAILED >&3
}

[[ $role != client ]] || host=2
stty -echo <&4
[[ ! -e $kmemleak ]] || echo kmemleak >&3
step boot set_up
while read -r order <&4; do
	if [[ $order != kmemleak ]]; then
		name=${order##*/}
		step "${name%.sh}" scenario "$order"
	elif [[ -e $kmemleak ]]; then
		step kmemleak nothing_leaked
	else
		echo ok >&3
	fi
done
