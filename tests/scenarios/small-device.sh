# SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
# shellcheck shell=bash
# One guest, as server and client. To the server, the device seems to have one
# SGE, queues of four entries, and one memory region for each connection.
# runs-on: debug/siw
# soak-on: debug/mlx5

. tests/guest/crowds.sh

limits=/sys/kernel/debug/fail_svcrdma

serve
echo 1 >$limits/max_sges
echo 4 >$limits/max_depth
echo 1 >$limits/max_regions
mount_nfs vers=4.2
grep -x 2 /sys/module/svcrdma/connections/*/credits
# Even in runs of adjacent pages, each is more than a queue holds.
verify_io --direct=1 --bs=384k --size=384k --numjobs=2
holds 'stalls > 0'
served_cleanly
