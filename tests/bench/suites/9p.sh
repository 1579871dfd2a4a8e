# SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
# shellcheck shell=bash
# p9rdma against 9pnet_rdma, uncached. p9rdmad and diod are in the same guest,
# so their instructions are in both figures.
# bench-on: stock/rxe

. tests/guest/9p.sh

mkdir -p "$export_dir"
mount -t tmpfs export "$export_dir"
head -c 1M /dev/zero >"$export_dir/file"
modprobe -a 9p rdma_cm
serve_export
serve_export --port 5641 --legacy-msize 1048576

# operate KIND BYTES COUNT ours|baseline. The baseline is at its best with the
# default msize for small requests, and the largest for large ones.
operate()
{
	if [[ $4 == ours ]]; then
		modprobe p9rdma
		mount_ours msize=1048600
	else
		modprobe 9pnet_rdma
		mount_in_tree "$( (($2 > 65536)) && echo port=5641,msize=1048576 || echo msize=65536)"
	fi
	file-operations "$1" /mnt/file "$2" "$3"
	umount /mnt
	unload p9rdma
	unload 9pnet_rdma
}

compare stat - operate stat 0 200
compare 'read 4 KiB' - operate read 4096 200
compare 'write 4 KiB' - operate write 4096 100
compare 'read 1 MiB' - operate read 1048576 6
compare 'write 1 MiB' - operate write 1048576 6
