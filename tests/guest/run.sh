#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
# Usage, in a guest: run.sh [--soak] alone|server|client FILE...
# Runs scenarios, with their transcripts on the console. Tells the host
# "start NAME", any "skipped REASON", "ok NAME" or "FAILED NAME", and at last "end".

# shellcheck disable=SC2034 # for the scenarios
[[ $1 != --soak ]] || { soak=yes; shift; }
role=$1
shift
exec 3>&1 >/dev/console 2>&1 </dev/null
. tests/guest/checks.sh
. tests/guest/alarms.sh

# Other machines have no RDMA device, and so no use for NFS.
has_fabric()
{
	[[ $fabric == @(mlx5|rxe|siw) ]]
}

# The connection manager picks a port without asking TCP, where siw then binds
# it. So its range must hold no TCP listener: neither the daemons', which have
# their ports by now, nor those that come and go with nfsd and with mounts.
reserve_source_ports()
{
	modprobe nfs
	echo 4045 >/proc/sys/fs/nfs/nlm_tcpport
	echo 4046 >/sys/module/nfs/parameters/callback_tcpport
	echo 61000 65535 >/proc/sys/net/ipv4/ip_local_port_range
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
	umount -a -f -t nfs,nfs4,9p
	pkill -KILL -f '^(p9rdmad|diod|faulty-9p-server|rogue-9p-client) ' || true
	unload p9rdma
	unload 9pnet_rdma
	unload grant_retries
	[[ $role == client ]] || stop_nfsd
	unload svcrdma
	unload rpcrdma
	rm -rf "${export_dir:?}"/* /var/lib/p9rdmad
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

# step NAME COMMAND...: the command fails at its first error.
step()
{
	local name=$1 status
	shift

	echo "start $name" >&3
	echo "######## $name"
	(set -euo pipefail; "$@")
	status=$?
	if [[ $1 == scenario ]]; then
		(set -e; clean_up)
		status=$((status | $?))
	fi
	kernel_is_quiet || status=1
	((status == 0)) && echo "ok $name" >&3 || echo "FAILED $name" >&3
}

[[ $role != client ]] || host=2
step boot set_up
for file; do
	step "$(basename "$file" .sh)" scenario "$file"
done
[[ ! -e $kmemleak ]] || step kmemleak nothing_leaked
echo end >&3
