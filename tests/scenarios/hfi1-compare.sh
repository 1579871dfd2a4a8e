# SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
# shellcheck shell=bash
# One driver, linked to our engine and to the kernel's user_exp_rcv.c. A user sees
# the same errnos, lengths and bytes, but for the differences listed here.
# runs-on: debug/compare
# soak-on: stock/compare

. scripts/guest/hfi1.sh
. tests/guest/checks.sh
trap unload_model EXIT

for side in ours in_tree; do
	for translation in direct strict; do
		load_model $translation hfi1_$side
		hfi1-transcript same
	done >/tmp/same.$side
	hfi1-transcript different >/tmp/different.$side
done

diff /tmp/same.{ours,in_tree}
check "$(grep -c 'delivered [1-9]' /tmp/same.ours) >= 100"
for errno in EINVAL EFAULT EBADF ENOSPC ENOMEM EOVERFLOW; do
	grep -q ": $errno\$" /tmp/same.ours
done

cut -d: -f2 /tmp/different.in_tree | paste -d, /tmp/different.ours - >/tmp/different
diff - /tmp/different <<-EOT
	entries for a scattered 2 MiB: 1, 512
	entries freed by a list that ends badly: 0, 1
	entries left by a bad tidlist: 0, 1
	invalidations kept after a failed read: 1, 0
	invalidations of a TID that was freed since: 0, 1
	invalidations after MADV_DONTNEED: 1, 0
	a child frees its parent's TID: EBADF, ok
EOT
