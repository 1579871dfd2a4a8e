# SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
# shellcheck shell=bash
# Two guests. A busy NFS mount outlasts a server's card that drops its link, and
# whose firmware then fails and is reset. On the same card, the kernel's client
# would not let go of the device.
#
#   client 192.0.2.2 --- 192.0.2.1 server
#
# pair-on: stock/mlx5+rxe
# soak-pair-on: debug/mlx5

. tests/guest/load.sh

as_server()
{
	local idle_arms

	modprobe svcrdma
	start_nfsd
	load_moves
	# A completion queue that is armed costs no second doorbell.
	idle_arms=$(card idle_arms)
	eventually 200 holds "calls > $(counter calls) + 100"
	check "$(card idle_arms) - $idle_arms < 20"

	card link 0
	eventually 30 grep -qx 0 /sys/class/net/net0/carrier
	card link 1
	eventually 30 grep -qx 1 /sys/class/net/net0/carrier
	load_moves

	card reset 1
	eventually 120 logged 'mlx5_core.* health recovery succeeded'
	add_device
	load_moves
	check "$(counter connections_accepted) >= 2"
	end_clients_load
}

as_client()
{
	load_the_server timeo=20
}
