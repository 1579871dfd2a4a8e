# SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
# shellcheck shell=bash
# Two guests. The server's bond fails over, to a dead port and back, while the
# kernel's client is writing and reading. That I/O goes on, and loses nothing.
# On the card it keeps its connection too. rxe cannot, as its GID is replaced.
#
#   client 192.0.2.2 --- net0, spare: bond0 192.0.2.1 server
#
# soak-pair-on: stock/rxe stock/mlx5+rxe

. tests/guest/load.sh

# rxe needs this if it was asked to disconnect while it lacked the address.
revive_rxe()
{
	rdma resource show qp | grep -q 'type GSI state ERR' || return 0
	rdma link delete rdma0
	rdma link add rdma0 type rxe netdev bond0
}

restore_link()
{
	[[ $fabric != rxe ]] || rdma link delete rdma0
	ip link delete bond0
	ip link delete spare
	add_device
}

as_server()
{
	local accepted

	[[ $fabric != rxe ]] || rdma link delete rdma0
	ip address flush dev net0
	ip link set net0 down
	modprobe bonding max_bonds=0
	ip link add bond0 mtu 9000 type bond mode active-backup fail_over_mac active
	ip link add spare type dummy
	ip link set net0 master bond0
	ip link set spare master bond0
	ip link set bond0 up
	ip address add "$server/24" dev bond0
	[[ $fabric != rxe ]] || rdma link add rdma0 type rxe netdev bond0
	trap restore_link EXIT

	modprobe svcrdma
	start_nfsd
	load_moves
	accepted=$(counter connections_accepted)
	printf 'link set bond0 type bond active_slave %s\n' spare net0 | ip -batch -
	logged 'RDMA CM addr change for ndev bond0'
	sleep 2
	revive_rxe
	load_moves
	[[ $fabric == rxe ]] || holds "connections_accepted == $accepted"
	end_clients_load
}

as_client()
{
	load_the_server timeo=50
	# A connection that has outlived its GID gets no answer to its disconnect.
	eventually 200 grep -qx 0 /sys/module/rpcrdma/refcnt
}
