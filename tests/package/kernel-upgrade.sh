#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
# Usage: kernel-upgrade.sh, in a mount namespace of its own.
# Runs the hooks of a kernel's package, with Debian's DKMS, for a kernel that we
# skip, one that we fail to build for, and one that works. The kernels' Makefiles
# are fakes, and nothing is loaded.

. "$(dirname "$0")/../../scripts/guest/common.sh"
cd "$top"

stock=$(kernel_directory stock)/build
version=$(scripts/version.sh)
work=$top/build/install/upgrade
. tests/package/sandbox.sh
mkdir -p "$work/source" "$work/etc/depmod.d"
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

# shellcheck disable=SC2016 # for make
copy='cd '$top'/build/stock && cp --parents svcrdma/*.ko p9rdma/*.ko $(M)'
kernel 6.12.1 '/^CONFIG_INFINIBAND=/d' "$copy"
kernel 6.12.2 '' false
kernel 6.12.3 '' "$copy"
kernel 6.12.4 '' "$copy"
cp -r --parents dkms.conf scripts/{require,require-9p,dkms-link,version}.sh \
	include/rdmaxx/version.h "$work/source"
mkdir "$work"/source/{svcrdma,p9rdma}
dkms add "$work/source"

install_kernel 6.12.1
grep 'rdmaxx needs CONFIG_INFINIBAND' "$work/said"
grep 'rdmaxx was not built for Linux 6.12.1' "$work/said"
install_kernel 6.12.2
grep 'rdmaxx was not built for Linux 6.12.2' "$work/said"
install_kernel 6.12.3
dkms autoinstall -k 6.12.4
[[ $(find /lib/modules -type f -name '*rdma.ko*' | cut -d/ -f4 | sort | xargs) == \
	'6.12.3 6.12.3 6.12.4 6.12.4' ]]

# chosen: the file that depmod prefers, with NVIDIA's settings and ours.
chosen()
{
	depmod -C "$work/etc/depmod.d" 6.12.4
	modinfo -k 6.12.4 -n svcrdma
}

# Their stub is where DKMS or their RPM puts it. It stays, and ours comes first.
dkms uninstall "rdmaxx/$version" -k 6.12.4
cp scripts/depmod.conf "$work/etc/depmod.d/zzz-rdmaxx.conf"
echo 'override svcrdma * updates/dkms' >"$work/etc/depmod.d/zz02-mlnx-nfsrdma-svcrdma.conf"
stub=/lib/modules/6.12.4/updates/dkms/svcrdma.ko
install -D build/stock/tests/p9rdma/retries/grant_retries.ko $stub
dkms install "rdmaxx/$version" -k 6.12.4
[[ $(modinfo -F description "$(chosen)") == *'NFS server (rdmaxx)' ]]
dkms remove "rdmaxx/$version" --all
[[ $(chosen) == "$stub" && ! -e /lib/modules/6.12.4/updates/rdmaxx ]]
cmp build/stock/tests/p9rdma/retries/grant_retries.ko $stub
