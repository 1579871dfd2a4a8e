#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
# Usage: hfi1-dkms.sh, in a mount namespace of its own, after "make deb".
# DKMS rebuilds the stock kernel's hfi1 driver from our package, but only with that
# very kernel's source. Nothing is loaded; the scenario hfi1-rebuilt does that.

. "$(dirname "$0")/../../scripts/guest/common.sh"
cd "$top"

headers=$(kernel_directory stock)/build
source=$(scripts/guest/hfi1-source.sh stock).tar.xz
release=$(sed -n 's/.*UTS_RELEASE "\(.*\)"/\1/p' "$headers/include/generated/utsrelease.h")
modules=/lib/modules/$release
work=$top/build/package/hfi1-dkms
rm -rf "$work"
. tests/package/sandbox.sh

driver()
{
	modinfo -k "$release" -F "$1" hfi1
}

stays_stock()
{
	install_kernel "$release"
	grep 'rdmaxx-hfi1 was not built' "$work/said"
	grep "$1" /var/lib/dkms/rdmaxx-hfi1/*/build/make.log
	[[ $(driver filename) == "$stock_driver" && ! -e $modules/updates ]]
}

dpkg-deb -x build/deb/rdmaxx-hfi1-dkms_*.deb "$work/package"
cp -r "$work"/package/usr/src/* /usr/src
cp -r "$work"/package/etc/kernel/* /etc/kernel
dkms add /usr/src/rdmaxx-hfi1-*

# Any module can stand in for the stock driver.
stock_driver=$modules/kernel/drivers/infiniband/hw/hfi1/hfi1.ko
install -D build/stock/p9rdma/p9rdma.ko "$stock_driver"
touch "$modules"/modules.{order,builtin,builtin.modinfo}
ln -s "$headers" "$modules/build"
depmod "$release"
stays_stock 'Install linux-source-6.12'

mkdir -p "$work/old/linux/drivers/infiniband/hw/hfi1"
printf 'VERSION = 6\nPATCHLEVEL = 12\nSUBLEVEL = 0\n' >"$work/old/linux/Makefile"
tar -caf /usr/src/linux-source-6.12.tar.xz -C "$work/old" linux
stays_stock 'is Linux 6.12.0, but'

ln -sf "$source" /usr/src/linux-source-6.12.tar.xz
install_kernel "$release"
[[ $(driver filename) == "$modules"/updates/* && $(driver depends) == *hfi1_exp_rcv* ]]
modinfo -k "$release" -n hfi1_exp_rcv

dkms remove "$(dkms status | cut -d, -f1)" --all
[[ $(driver filename) == "$stock_driver" && -z $(find "$modules" -name 'hfi1_exp*') ]]
