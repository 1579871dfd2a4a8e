# SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
# shellcheck shell=bash
# Sourced in a guest: a second network namespace, joined by rxe over veth.
#
#   rdma1 on veth0, 198.51.100.1 --- 198.51.100.2, rdma2 on veth1, in "inner"

outer_address=198.51.100.1 inner_address=198.51.100.2

inner()
{
	nsenter --net=/run/netns/inner "$@"
}

remove_inner()
{
	[[ ! -e /run/netns/inner ]] || ip netns delete inner
}

add_inner()
{
	ip netns add inner
	ip link add veth0 type veth peer veth1 netns inner
	ip address add $outer_address/24 dev veth0
	ip link set veth0 up
	inner ip address add $inner_address/24 dev veth1
	inner ip link set veth1 up
	inner ip link set lo up
	rdma link add rdma1 type rxe netdev veth0
	inner rdma link add rdma2 type rxe netdev veth1
}

# Both ends of the veth pair go, with their devices, when the kernel frees the
# namespace.
inner_is_freed()
{
	[[ ! -e /sys/class/net/veth0 && ! -e /sys/class/infiniband/rdma1 ]]
}
