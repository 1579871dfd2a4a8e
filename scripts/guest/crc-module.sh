#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
# Usage: crc-module.sh RELEASE
# Fetches crc32-pclmul.ko of that Debian 12 kernel, once, and prints its directory.

here=$(realpath "$(dirname "$0")")
. "$here/common.sh"
. "$here/archive.sh"

release=$1

fill()
{
	say "Fetching crc32-pclmul.ko for $release"
	use_archive deb bookworm bookworm-security
	unpack root "linux-image-$release"
	find root -name 'crc32-pclmul.ko*' -exec xz -dcf {} + >crc32-pclmul.ko
	rm -r apt root
	[[ -s crc32-pclmul.ko ]] || die "linux-image-$release has no crc32-pclmul.ko"
}

cached "crc-$release" fill "$0"
