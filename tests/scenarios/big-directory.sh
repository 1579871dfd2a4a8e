# SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
# shellcheck shell=bash
# One guest, as server and client. 10,000 entries come back, in Reply chunks.
# runs-on: stock/mlx5 stock/mlx5-bounce
# soak-on: debug/mlx5 debug/siw stock/mlx5-few-receives

. tests/guest/checks.sh

seq -f 'an-entry-with-a-long-name-%05g' 10000 >/tmp/names
mv /srv/many "$export_dir"
trap 'mv "$export_dir/many" /srv' EXIT
# The debug kernel would take minutes to make a dentry for each entry.
[[ -e $kmemleak ]] && plus=nordirplus || plus=rdirplus

serve
for version in 3 4.0 4.1 4.2; do
	mount_nfs "vers=$version,$plus"
	written=$(counter rdma_write_bytes)
	ls -UA /mnt/many >/tmp/listed
	sort /tmp/listed | cmp /tmp/names
	check "$(counter rdma_write_bytes) - $written > $(wc -c </tmp/names)"
	umount /mnt
done
served_cleanly
