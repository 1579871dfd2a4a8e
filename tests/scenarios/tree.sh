# SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
# shellcheck shell=bash
# One guest, as server and client. A real tree survives untar and diff.
# runs-on: stock/mlx5
# soak-on: debug/mlx5 debug/siw stock/mlx5-few-receives

. tests/guest/checks.sh

# Some of Debian's documentation: directories, symlinks, small and large files.
(cd /usr/share && tar -cf /tmp/tree.tar doc/[ab]* doc/coreutils doc/libgcc*)
mkdir -p /tmp/tree
tar -C /tmp/tree -xvf /tmp/tree.tar >/tmp/names
check "$(wc -l </tmp/names) > 50"
serve
for version in 3 4.0 4.1 4.2; do
	mount_nfs vers=$version
	tar -C /mnt -xf /tmp/tree.tar
	remount_nfs vers=$version
	diff -r --no-dereference /tmp/tree/doc /mnt/doc
	umount /mnt
	rm -r "$export_dir/doc"
done
served_cleanly
