# SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
# shellcheck shell=bash
# Sourced in a guest that has the model of a card.
# See Documentation/design/card-model.md.

# The PCI address of the first.
card_slot=0000:00:10.0
# In the order of card_model::Control.
declare -gA card_controls=([link]=0 [loss]=1 [delay_us]=2 [tolerance]=3 [reset]=4
	[faults]=5 [lost]=6 [rnr_naks]=7 [idle_arms]=8 [losing_queue]=9 [events_to_lose]=10)

# card CONTROL [VALUE]: prints it, or sets it.
card()
{
	local - config=/sys/bus/pci/devices/$card_slot/config bytes
	local word=$((0xd0 / 4 + ${card_controls[$1]}))
	set +x

	if (($# == 1)); then
		echo $(($(od -An -tu4 -j$((4 * word)) -N4 "$config")))
		return
	fi
	printf -v bytes '\\x%02x' $(($2 & 255)) $(($2 >> 8 & 255)) $(($2 >> 16 & 255)) 0
	printf %b "$bytes" | dd of="$config" bs=4 seek=$word conv=notrunc status=none
}

# By default the driver would make 6,000 memory keys in advance.
load_card_driver()
{
	modprobe mlx5_core prof_sel=0
	modprobe mlx5_ib
}

# name_card NETDEV DEVICE
name_card()
{
	local netdev=(/sys/bus/pci/devices/"$card_slot"/net/*)
	local device=(/sys/bus/pci/devices/"$card_slot"/infiniband/*)

	ip link set "${netdev[0]##*/}" name "$1"
	rdma dev set "${device[0]##*/}" name "$2"
}

# bind_card bind|unbind
bind_card()
{
	echo "$card_slot" >"/sys/bus/pci/drivers/mlx5_core/$1"
}
