#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
# Unpacks the headers of the installed QEMU from Debian's source, once, and prints
# their directory. Nothing checks the layout of QEMU's structs when the card model
# is loaded into it, so these must be of the very same version.

here=$(realpath "$(dirname "$0")")
. "$here/common.sh"
. "$here/archive.sh"

# shellcheck disable=SC2016 # dpkg expands the field
version=$(dpkg-query -Wf '${source:Version}' qemu-system-x86)

fill()
{
	unset MAKEFLAGS MFLAGS

	say "Fetching the headers of QEMU $version"
	use_archive deb-src bookworm bookworm-security
	apt-cache "${apt_options[@]}" showsrc qemu | grep -xF "Version: $version" >/dev/null ||
		die "Debian no longer has the source of QEMU $version; upgrade qemu-system-x86"
	logged apt/download.log apt-get "${apt_options[@]}" source --download-only \
		"qemu=$version"
	logged unpack.log dpkg-source --no-check -x qemu_*.dsc source
	mkdir source/build
	(
		cd source/build
		logged ../../configure.log ../configure --target-list=x86_64-softmmu \
			--cc=gcc-12 --cxx=g++-12 \
			--without-default-features --enable-plugins --enable-modules \
			--enable-fdt=system --with-git-submodules=ignore
		logged ../../ninja.log ninja config-poison.h qapi/qapi-builtin-types.h
	)
	mv source/include .
	(cd source/build && cp --parents config-{host,poison}.h qapi/*.h ../../include)
	rm -r apt source qemu_*
}

directory=$(cached "qemu-${version//[^[:alnum:].]/-}" fill "$0")
echo "$directory/include"
