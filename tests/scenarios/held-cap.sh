# SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
# shellcheck shell=bash
# One guest. Four connections want far more in flight than max_held_kb allows.
# All their I/O completes, and the cap is never passed.
# runs-on: stock/mlx5
# soak-on: debug/siw

. tests/guest/crowds.sh

# The gauge is a sum over CPUs, so one reading can count both a call that has
# ended and its successor. The smaller of two is taken.
sample_peak()
{
	local first second peak=0
	set +x

	while [[ ! -e /tmp/peak ]]; do
		read -r first <"$counters/held_bytes"
		read -r second <"$counters/held_bytes"
		((second > first)) || first=$second
		((first < peak)) || peak=$first
		read -rt 0.01 -u 5 || true
	done
	echo "$peak" >/tmp/peak
}

serve_a_crowd
tune max_held_kb 1024
mount_nfs vers=3,nconnect=4,rsize=262144,wsize=262144
rm -f /tmp/peak
sample_peak &
verify_io --direct=1 --bs=4m --size="$(sized 8m 4m)" --numjobs=2
touch /tmp/peak
wait $!

check "$(</tmp/peak) >= 256 << 10 && $(</tmp/peak) <= 1024 << 10"
holds 'cap_waits > 0'
served_cleanly
umount /mnt
eventually 60 nothing_is_held
