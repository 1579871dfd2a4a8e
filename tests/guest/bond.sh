# SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
# shellcheck shell=bash
# Sourced in a guest: a bond that takes another hardware address when it fails over.
#
#   rdma1 on bond0: left, then right

# add_bond ADDRESS
add_bond()
{
	local port

	modprobe bonding max_bonds=0
	ip link add bond0 mtu 9000 type bond mode active-backup fail_over_mac active
	for port in left right; do
		ip link add $port type dummy
		ip link set $port master bond0
	done
	ip address add "$1/24" dev bond0
	ip link set bond0 up
	rdma link add rdma1 type rxe netdev bond0
}

remove_bond()
{
	rdma link delete rdma1
	printf 'link delete %s\n' bond0 left right | ip -batch -
}
