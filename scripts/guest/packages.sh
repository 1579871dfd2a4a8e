#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
# Usage: packages.sh [--versions] demo|test|soak
# Installs the Debian packages that the host lacks for that job. Or prints the versions
# of those, of the essential ones, and of all that they depend on.

. "$(dirname "$0")/common.sh"

versions=
[[ $1 != --versions ]] || { versions=yes; shift; }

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
		libfdt-dev zlib1g-dev iproute2 jq ccache clang-22 procps)
[[ $1 != soak ]] || packages+=(build-essential debhelper dh-dkms lintian qemu-utils
	qemu-system-arm g++-12-aarch64-linux-gnu clang-19 lld-19 llvm-19 rpm rpmlint
	ovmf sbsigntool openssl)

command -v apt-get >/dev/null ||
	die "this needs Debian; elsewhere, plain 'make' builds the modules"
[[ $(dpkg --print-architecture) == amd64 ]] || die "the guests need an amd64 host"

if [[ $versions ]]; then
	# shellcheck disable=SC2016 # dpkg expands the fields
	dpkg-query -Wf '${Package};${Version};${Essential};${Provides};${Pre-Depends},${Depends}\n' |
		sed 's/ ([^)]*)//g; s/:any//g' | awk -F';' -v roots="${packages[*]}" '
		function visit(names,  list, i) {
			for (i = split(names, list, /[ ,|]+/); i; i--)
				if (!seen[list[i]]++) visit(needs[list[i]])
		}
		{
			version[$1] = $2
			needs[$1] = needs[$1] "," $5
			if ($3 == "yes") roots = roots " " $1
			for (i = split($4, provided, /, /); i; i--)
				needs[provided[i]] = needs[provided[i]] "," $1
		}
		END {
			visit(roots)
			for (name in seen) if (name in version) print name, version[name]
		}' | LC_ALL=C sort
	exit
fi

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
