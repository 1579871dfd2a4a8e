#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
# Usage: packages.sh demo|test|soak
# Installs the Debian packages that the host lacks for that job.

. "$(dirname "$0")/common.sh"

packages=(make gcc-12 g++-12 binutils pahole libelf1 kmod cpio xz-utils
	busybox-static e2fsprogs mmdebstrap debian-archive-keyring
	qemu-system-x86 libibverbs-dev librdmacm-dev libpsm2-dev libseccomp-dev libmount-dev
	libsystemd-dev nettle-dev)
[[ $1 == demo ]] ||
	packages+=(gcc bc bison flex libelf-dev libssl-dev perl git
		clang-14 clang-format-14 clang-tidy-22 libclang-rt-14-dev llvm-14
		shellcheck libgtest-dev librpma-dev libkrb5-dev dkms mypy python3-matplotlib
		libfmt-dev libkmod-dev nlohmann-json3-dev
		dpkg-dev meson ninja-build pkg-config libglib2.0-dev libpixman-1-dev
		libfdt-dev zlib1g-dev iproute2 jq)
[[ $1 != soak ]] || packages+=(build-essential debhelper dh-dkms lintian qemu-utils
	qemu-system-arm g++-12-aarch64-linux-gnu clang-19 lld-19 llvm-19 rpm rpmlint
	ovmf sbsigntool openssl)

command -v apt-get >/dev/null ||
	die "this needs Debian; elsewhere, plain 'make' builds the modules"
[[ $(dpkg --print-architecture) == amd64 ]] || die "the guests need an amd64 host"

missing=()
for package in "${packages[@]}"; do
	[[ $(dpkg-query -Wf '${db:Status-Status}' "$package" 2>&1) == installed ]] ||
		missing+=("$package")
done
((${#missing[@]})) || exit 0

say "Installing ${missing[*]}"
as_root true # asks for a password now, where it can be seen
mkdir -p "$cache"
logged "$cache/apt.log" as_root apt-get update
logged "$cache/apt.log" as_root env DEBIAN_FRONTEND=noninteractive \
	apt-get install -y --no-install-recommends "${missing[@]}"
