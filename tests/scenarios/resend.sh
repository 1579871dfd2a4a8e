# SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
# shellcheck shell=bash
# One guest, as server and client. A mkdir on a frozen disk outlasts the client's
# timeout, and nfsd drops it each time that it is sent again. That must not set
# the client reconnecting without pause.
# runs-on: stock/mlx5
# soak-on: stock/mlx5 debug/siw

. tests/guest/crowds.sh

serve
mount_nfs "vers=3,timeo=$(lasting 15 100)"
accepted=$(counter connections_accepted)
freeze_for "$(lasting 4 35)"
mkdir /mnt/directory &
wait "$thaw"
holds "calls_dropped > 0 && connections_accepted - $accepted <= 3"
wait $!
test -d "$export_dir/directory"
umount /mnt
eventually 60 nothing_is_held
