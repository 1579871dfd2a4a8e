#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
# Usage: stock-kernel.sh [6.1|6.12|7.3]
# Unpacks Debian's stock kernel, once, and prints its directory: kernel,
# initrd, build/ (for KDIR) and modules.tar. Nothing is installed on the host.

here=$(realpath "$(dirname "$0")")
. "$here/common.sh"
. "$here/archive.sh"

series=${1:-6.12}
boot_modules=(virtio_pci virtio_blk crc32c_generic ext4)
guest_modules=(virtio_net dummy veth sch_netem crc32_generic rdma_rxe rdma_ucm
	rpcrdma nfsd nfsv3 nfsv4 9p 9pnet_fd 9pnet_rdma rdmavt i2c_algo_bit
	bonding rpcsec_gss_krb5 cts cbc ecb hmac cmac sha1_generic sha256_generic
	sha512_generic aes_generic authenc krb5enc loop btrfs xfs quota_v2 mlx5_ib)

# module_files MODULE...: their files and those they need, in load order. Not
# every series has every module.
module_files()
{
	modprobe -d "$PWD/root/usr" -S "$release" -C /dev/null --quiet \
		--show-depends -a "$@" |
		awk -v root="$PWD/root/" '$1 == "insmod" && !seen[$2]++ {
			print substr($2, length(root) + 1)
		}'
}

make_initrd()
{
	local file n=100

	mkdir -p initramfs/{dev,modules,root}
	cp /bin/busybox initramfs/
	for file in $(module_files "${boot_modules[@]}"); do
		n=$((n + 1))
		xz -dcf "root/$file" >"initramfs/modules/$n.ko"
	done
	cat >initramfs/init <<-'EOT'
		#!/busybox sh
		for module in /modules/*; do /busybox insmod "$module"; done
		/busybox mount -t devtmpfs dev /dev
		/busybox mount -t ext4 /dev/vda /root
		/busybox mount --move /dev /root/dev
		exec /busybox switch_root /root /sbin/init
	EOT
	chmod +x initramfs/init
	(cd initramfs && find . | cpio --quiet -o -H newc -R 0:0) >initrd
	rm -r initramfs
}

make_modules_tar()
{
	local file

	for file in $(module_files "${guest_modules[@]}"); do
		mkdir -p "guest/${file%/*}"
		xz -dcf "root/$file" >"guest/${file%.xz}"
	done
	cp "root/usr/lib/modules/$release"/modules.{builtin*,order} \
		"guest/usr/lib/modules/$release"
	tar -cf modules.tar -C guest usr/lib/modules
	rm -r guest
}

fill()
{
	local headers release

	say "Fetching Debian's stock $series kernel and its headers"
	use_archive deb "${suites[@]}"
	release=$(newest_release "${parts[0]}" "$series")
	headers=linux-headers-$release
	unpack root "${parts[@]/%/-$release}" "$headers" \
		"$(dependency_of "$headers" '^linux-headers-.*-common$')" \
		"$(dependency_of "$headers" ^linux-kbuild-)"

	if [[ -d root/lib ]]; then
		cp -al root/lib root/usr/
		rm -r root/lib
	fi
	sed -i "s|/usr/src/|$PWD/root&|" "root/usr/src/$headers/Makefile"
	ln -s "root/usr/src/$headers" build
	find root -type f -name 'vmlinuz*' -exec mv {} kernel \;

	depmod -b root/usr "$release"
	make_initrd
	make_modules_tar
	rm -r apt root/usr/lib/modules
}

case $series in
6.1 | 6.12) suites=(bookworm bookworm-security) parts=(linux-image) ;;
7.3) suites=(trixie-backports) parts=(linux-{binary-unsigned,base,modules}) ;;
*) die "there is no stock $series kernel; there are 6.1, 6.12 and 7.3" ;;
esac
cached "stock-$series" fill "$0"
