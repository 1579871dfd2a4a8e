#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
# Usage: prebuilt.sh deb|rpm KDIR KEY CERTIFICATE, once the modules are built there.
# Packages them for that one kernel, in build/prebuilt. KEY and CERTIFICATE are as
# the kernel's sign-file takes them; if both are empty, nothing is signed.

set -euo pipefail

top=$(realpath "$(dirname "$0")/..")
format=$1 kdir=$2 key=$3 certificate=$4
release=$(sed -n 's/.*UTS_RELEASE "\(.*\)"/\1/p' "$kdir/include/generated/utsrelease.h")
version=$(modinfo -F version svcrdma/svcrdma.ko)
out=$PWD/build/prebuilt
stage=$out/stage
umask 022

die()
{
	echo "error: $*" >&2
	exit 1
}

sign()
{
	local hash

	hash=$(sed -n 's/^CONFIG_MODULE_SIG_HASH="\(.*\)"/\1/p' "$kdir/.config")
	"$kdir/scripts/sign-file" "${hash:-sha256}" "$key" "$certificate" "$1" ||
		die "cannot sign with SIGN_KEY=$key and SIGN_CERT=$certificate"
}

# Each kernel's package has its own copy of the settings, so that any can be removed.
fill_stage()
{
	local modules=$stage/lib/modules/$release/updates/rdmaxx name

	rm -rf "$stage"
	mkdir -p "$modules" "$stage"/usr/lib/{modprobe,depmod}.d
	for name in svcrdma p9rdma; do
		grep -qE "(^|/)$name\.k?o$" modules.order || continue
		objcopy --strip-debug $name/$name.ko "$modules/$name.ko"
		[[ -z $key ]] || sign "$modules/$name.ko"
		cp "$top/$name/$name.conf" "$stage/usr/lib/modprobe.d/$name-$release.conf"
	done
	cp "$top/scripts/depmod.conf" "$stage/usr/lib/depmod.d/zzz-rdmaxx-$release.conf"
}

make_deb()
{
	local script

	mkdir "$stage/DEBIAN"
	cat >"$stage/DEBIAN/control" <<-EOT
		Package: rdmaxx-modules-$release
		Version: $version
		Architecture: $(dpkg --print-architecture)
		$(grep ^Maintainer: "$top/debian/control")
		Section: kernel
		Priority: optional
		Depends: kmod, linux-image-$release | linux-image-$release-unsigned | linux-image-unsigned-$release
		Recommends: rdma-core, rdmaxx-tools
		Description: NFS server transport and 9P file system for RDMA, for one kernel
		 The modules of rdmaxx, built for Linux $release.
		 They need no compiler on the machine.
	EOT
	for script in postinst postrm; do
		printf '#!/bin/sh\nset -e\n[ ! -e /lib/modules/%s/modules.order ] || depmod %s\n' \
			"$release" "$release" | install /dev/stdin "$stage/DEBIAN/$script"
	done
	dpkg-deb --root-owner-group --build "$stage" "$out"
}

make_rpm()
{
	local spec=$stage.work/rdmaxx-modules.spec

	mkdir -p "$stage.work"
	sed "s/ 0\.0\.0/ $version/" "$top/rpm/rdmaxx-modules.spec" >"$spec"
	rpmbuild -bb --define "_topdir $stage.work" --define "_rpmdir $out" \
		--define '_build_name_fmt %%{NAME}-%%{VERSION}-%%{RELEASE}.%%{ARCH}.rpm' \
		--define "kernel $release" --define "stage $stage" "$spec"
}

[[ ${key:+set} == "${certificate:+set}" ]] || die "give both SIGN_KEY and SIGN_CERT, or neither"
trap 'rm -rf "$stage" "$stage.work"' EXIT
fill_stage
"make_$format"
[[ $key ]] || echo "The modules are not signed. Under Secure Boot, give SIGN_KEY and SIGN_CERT."
