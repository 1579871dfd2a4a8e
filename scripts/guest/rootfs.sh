#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
# Builds the guests' Debian disk image, once, and prints its directory.

here=$(realpath "$(dirname "$0")")
. "$here/common.sh"
. "$here/archive.sh"

packages=(acl attr diod fio iproute2 kmod mount netbase nfs-kernel-server
	nfs4-acl-tools procps rdma-core ibverbs-providers librdmacm1 libpsm2-2
	librpma0 libstdc++6 libasan8 libtsan2 libubsan1 jq libfmt9 libseccomp2
	btrfs-progs e2fsprogs gcc git libc6-dev libcap2-bin make postgresql python3 quota sqlite3
	krb5-kdc krb5-admin-server krb5-user openssh-server linux-perf xfsprogs)

# 10,000 names, which would take a minute to make in an emulated guest.
# shellcheck disable=SC2016 # mmdebstrap gives each hook its $1
many_files='mkdir "$1/srv/many" && cd "$1/srv/many" && touch ../file &&
	seq -f an-entry-with-a-long-name-%05g 10000 |
	perl -nle "link q(../file), \$_ or die"'

fill()
{
	say "Building the guest's Debian image"
	source_line deb bookworm >sources.list
	as_root true # asks for a password now, where it can be seen

	# A guest's second disk is a tar archive with the rest: see qemu.sh.
	cat >init <<-'EOT'
		#!/bin/sh
		tar -xf /dev/vdb -C / --no-same-owner --touch &&
			exec /rdmaxx/scripts/guest/init.sh
	EOT

	# shellcheck disable=SC2016 # mmdebstrap gives each hook its $1
	logged mmdebstrap.log as_root mmdebstrap --verbose --variant=essential \
		--include="${packages[*]}" --format=null \
		--aptopt='Acquire::Retries "3"' \
		--dpkgopt='path-exclude=/usr/share/locale/*' \
		--dpkgopt='path-exclude=/usr/share/man/*' \
		--customize-hook="install -m755 $PWD/init"' "$1/sbin/init"' \
		--customize-hook='rm -f "$1"/var/cache/apt/archives/*.deb \
			"$1/etc/hostname" "$1/etc/resolv.conf"' \
		--customize-hook="$many_files" \
		--customize-hook='tar -C "$1" -c --one-file-system . |
			(mkdir "$1.copy" && tar -C "$1.copy" -x --numeric-owner) &&
			mke2fs -q -t ext4 -O ea_inode -d "$1.copy" '"$PWD"'/disk 4G
			status=$?; rm -r "$1.copy"; exit $status' \
		bookworm - "$PWD/sources.list"
	as_root chown "$(id -u):$(id -g)" disk
}

cached rootfs fill "$0"
