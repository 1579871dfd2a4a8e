# SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
# shellcheck shell=bash
# One guest, as server and client. Requests that each follow the last by about
# rxe's timeout, so that now and then one meets a stale timer. A connection with
# no retries lasts for some thirty of them.
# soak-on: stock/rxe stock-6.1/rxe stock-7.3/rxe

. tests/guest/9p.sh

serve_export
for client in ours in_tree; do
	[[ $client == ours ]] && module=p9rdma || module=9pnet_rdma
	modprobe "$module"
	"mount_$client"
	perl -e 'srand 1; for (1 .. 120) {
		select undef, undef, undef, 0.53 + rand 0.04;
		stat "/mnt" or die "stat: $!\n" }'
	umount /mnt
	unload "$module"
done
stop_9p
