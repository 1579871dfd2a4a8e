#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
# Usage: arm64.sh rootfs|programs
# Makes an arm64 guest's disk image, once, and prints its directory. Or builds the
# tools and a few peers against that, in build/arm64. Nothing of arm64 runs on the
# host, so the packages are unpacked and never configured.

here=$(realpath "$(dirname "$0")")
. "$here/common.sh"
. "$here/archive.sh"

packages=('?essential' acl attr diod fio iproute2 jq kmod mawk mount netbase
	nfs-kernel-server procps ibverbs-providers librdmacm1 sqlite3)
libraries=(libc6-dev libfmt-dev libgtest-dev libibverbs-dev libkmod-dev libkrb5-dev
	libmount-dev librdmacm-dev librpma-dev libseccomp-dev libsystemd-dev nettle-dev
	nlohmann-json3-dev)
peers=(wire-test conformance-page service-manager differential files-test faulty-9p-server
	rpma-{pair,test,example-client,example-server})

# What the packages' scripts would have done, as far as a guest needs it.
configure()
{
	cp root/usr/share/base-passwd/passwd.master root/etc/passwd
	cp root/usr/share/base-passwd/group.master root/etc/group
	printf '%s:x:%d:65534::/:/bin/false\n' _rpc 100 statd 101 >>root/etc/passwd
	cp root/usr/share/nfs-common/conffiles/{idmapd,nfs}.conf root/etc
	ln -sf mawk root/usr/bin/awk
	mkdir -p root/{mnt,srv,root,var/lib/nfs/{sm,sm.bak}}
	touch root/etc/exports root/var/lib/nfs/{etab,rmtab}
	ln -sfn /run root/var/run
	install /dev/stdin root/usr/sbin/init <<-'EOT'
		#!/bin/sh
		tar -xf /dev/vdb -C / --no-same-owner --touch &&
			exec /rdmaxx/scripts/guest/init.sh
	EOT
}

fill()
{
	local dir all=("${packages[@]}" "${libraries[@]}")

	say "Building the arm64 guest's Debian image"
	apt_architecture=arm64 use_archive deb bookworm
	logged apt/download.log apt-get "${apt_options[@]}" install --download-only -y \
		--no-install-recommends "${all[@]}"
	for dir in bin lib sbin; do
		mkdir -p root/usr/$dir
		ln -s usr/$dir root/$dir
	done
	for dir in apt/archives/*.deb; do
		dpkg-deb --fsys-tarfile "$dir" | tar -x -C root --keep-directory-symlink \
			--no-same-owner --exclude='./usr/share/'{doc,locale,man}
	done
	configure
	unshare --map-root-user mke2fs -q -t ext4 -O ea_inode -d root disk 2G
	# So that the linker follows them within this tree.
	find root/usr/lib -type l -lname '/*' -print0 | while read -rd '' dir; do
		ln -sfn "$PWD/root$(readlink "$dir")" "$dir"
	done
	rm -r apt
}

image=$(cached rootfs-arm64 fill "$0")
[[ $1 == programs ]] || { echo "$image"; exit; }

tree=$top/build/arm64
compiler="aarch64-linux-gnu-g++-12 --sysroot=$image/root"
mkdir -p "$tree"
ln -sf "$top"/{Documentation,include,p9rdma,svcrdma,tests,tools} "$tree"
unset MAKEFLAGS MFLAGS
logged "$tree.log" make -C "$tree" -f tools/Makefile -j"$(nproc)" CXX="$compiler"
logged "$tree.log" make -C "$tree" -f tests/Makefile -j"$(nproc)" CXX="$compiler" \
	"${peers[@]/#/build/peer/}"
