#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
# Usage: kernel-upgrade.sh, in a mount namespace of its own.
# Runs the hooks of a kernel's package, with Debian's DKMS, for a kernel that we
# skip, one that we fail to build for, and one that works. The kernels' Makefiles
# are fakes, and nothing is loaded.

. "$(dirname "$0")/../../scripts/guest/common.sh"
cd "$top"

stock=$(kernel_directory stock)/build
work=$top/build/install/upgrade
mkdir -p "$work/etc" "$work/source"
cp -a /etc/dkms "$work/etc"
cp /etc/kernel/postinst.d/dkms "$work/hook"
mount --bind "$work/etc/dkms" /etc/dkms
for dir in /etc/kernel /usr/src /var/lib/dkms; do
	mount -t tmpfs none $dir
done
# A container has no such directory to mount on.
if [[ ! -d /lib/modules ]]; then
	mkdir -p "$work/lib/modules"
	mount -t overlay -o "lowerdir=$work/lib:/lib/" none /lib/
fi
mount -t tmpfs none /lib/modules
install -D "$work/hook" /etc/kernel/postinst.d/dkms
make install-hooks

# kernel RELEASE SED-SCRIPT RECIPE: its configuration is the stock one, so edited.
kernel()
{
	local build=/lib/modules/$1/build

	mkdir -p "$build/include"
	touch "/lib/modules/$1"/modules.{order,builtin,builtin.modinfo}
	cp "$stock/.config" "$build"
	(cd "$stock/include" && cp --parents config/auto.conf \
		generated/{utsrelease,uapi/linux/version}.h "$build/include")
	sed -i "$2" "$build/include/config/auto.conf"
	printf 'modules:\n\t%s\n' "$3" >"$build/Makefile"
}

# install_kernel RELEASE
install_kernel()
{
	DPKG_MAINTSCRIPT_PACKAGE=linux-image-$1 run-parts --exit-on-error --arg="$1" \
		/etc/kernel/postinst.d 2>&1 | tee "$work/said"
}

# shellcheck disable=SC2016 # for make
copy='cd '$top'/build/stock && cp --parents svcrdma/*.ko p9rdma/*.ko $(M)'
kernel 6.12.1 '/^CONFIG_INFINIBAND=/d' "$copy"
kernel 6.12.2 '' false
kernel 6.12.3 '' "$copy"
kernel 6.12.4 '' "$copy"
cp -r --parents dkms.conf scripts/require.sh "$work/source"
mkdir "$work"/source/{svcrdma,p9rdma}
dkms add "$work/source"

install_kernel 6.12.1
grep 'rdmaxx needs CONFIG_INFINIBAND' "$work/said"
grep 'rdmaxx was not built for Linux 6.12.1' "$work/said"
install_kernel 6.12.2
grep 'rdmaxx was not built for Linux 6.12.2' "$work/said"
install_kernel 6.12.3
dkms autoinstall -k 6.12.4
[[ $(find /lib/modules -name '*rdma.ko*' | cut -d/ -f4 | sort | xargs) == \
	'6.12.3 6.12.3 6.12.4 6.12.4' ]]
