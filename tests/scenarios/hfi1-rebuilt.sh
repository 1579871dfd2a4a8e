# SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
# shellcheck shell=bash
# The real hfi1 driver, rebuilt over our module, loads. It finds no card.
# soak-on: stock/rebuilt debug/rebuilt

. tests/guest/checks.sh

modprobe hfi1
[[ -d /sys/bus/pci/drivers/hfi1 && -e /sys/module/hfi1_exp_rcv/holders/hfi1 ]]

# The five functions are the adaptor's, and the only program_rcvarray() is ours.
grep -E '\[hfi1(_exp_rcv)?\]' /proc/kallsyms >/tmp/symbols
check "$(grep -cE ' hfi1_user_exp_rcv_(init|free|setup|clear|invalid)\s' /tmp/symbols) == 5"
[[ $(awk '$3 ~ /^program_rcvarray/ { print $4 }' /tmp/symbols | uniq) == '[hfi1_exp_rcv]' ]]

fails 'in use' rmmod hfi1_exp_rcv
rmmod hfi1 hfi1_exp_rcv
