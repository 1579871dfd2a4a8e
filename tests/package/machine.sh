#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
# Builds a plain Debian 12 server, once, and prints its directory: disk, and
# copies of its kernel, initrd and headers, in build/. As a guest has no network, it
# has what our packages depend on. It has nothing of ours but the unit that runs a job.

here=$(realpath "$(dirname "$0")")
. "$here/../../scripts/guest/common.sh"
. "$top/scripts/guest/archive.sh"

packages=(systemd-sysv udev linux-image-amd64 linux-headers-amd64 netbase
	iproute2 procps nfs-kernel-server rdma-core ibverbs-providers librdmacm1
	libfmt9 librpma0 dkms openssl g++ git rpm)

fill()
{
	say "Building a Debian server's image"
	source_line deb bookworm >sources.list
	source_line deb bookworm-security >>sources.list
	as_root true # asks for a password now, where it can be seen

	cat >job.service <<-'EOT'
		[Unit]
		After=multi-user.target
		SuccessAction=poweroff
		FailureAction=poweroff
		[Service]
		Type=oneshot
		ExecStart=tar -xmf /dev/vdb -C /root --no-same-owner
		ExecStart=bash /root/job
		Environment=HOME=/root
		StandardOutput=file:/dev/ttyS0
		[Install]
		WantedBy=multi-user.target
	EOT

	# shellcheck disable=SC2016 # mmdebstrap gives each hook its $1
	logged mmdebstrap.log as_root mmdebstrap --verbose --variant=apt \
		--include="${packages[*]}" --aptopt='Acquire::Retries "3"' \
		--customize-hook="copy-in $PWD/job.service /etc/systemd/system" \
		--customize-hook='chroot "$1" sh -c "systemctl enable job &&
			systemctl mask serial-getty@ttyS0 apt-daily.timer \
				apt-daily-upgrade.timer &&
			echo guest >/etc/hostname && : >/etc/resolv.conf &&
			echo 127.0.0.1 localhost guest >/etc/hosts"' \
		bookworm root "$PWD/sources.list"
	as_root mke2fs -q -t ext4 -d root disk 4G
	as_root cp root/vmlinuz kernel
	as_root cp root/initrd.img initrd
	as_root chown "$(id -u):$(id -g)" disk kernel initrd
	mkdir -p headers/usr/lib
	cp -r root/usr/src headers/usr
	cp -r root/usr/lib/linux-kbuild-* headers/usr/lib
	ln -s headers/usr/src/linux-headers-*-amd64 build
	sed -i "s|/usr/src/|$PWD/headers&|" build/Makefile
	as_root rm -r --one-file-system root
}

cached server fill "$0"
