#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
# Usage: hfi1-source.sh stock|debug
# Prints a tree that has the hfi1 driver's source for that guest kernel. The
# stock kernel's is fetched once, and has Debian's tarball beside it.

here=$(realpath "$(dirname "$0")")
. "$here/common.sh"
. "$here/archive.sh"

fill()
{
	local series

	series=$(sed -n 's/^series=.*:-\(.*\)}/\1/p' "$here/stock-kernel.sh")
	say "Fetching Debian's linux-source-$series"
	use_archive deb bookworm bookworm-security
	unpack package "linux-source-$series"
	mv "package/usr/src/linux-source-$series.tar.xz" source.tar.xz
	mkdir source
	tar -xf source.tar.xz -C source --strip-components=1 --wildcards \
		'*/drivers/infiniband/hw/hfi1'
	rm -r apt package
}

case $1 in
stock) directory=$(cached hfi1-source fill "$0" "$here/stock-kernel.sh") ;;
debug) directory=$("$here/debug-kernel.sh") ;;
*) die "no such kernel: $1" ;;
esac
echo "$directory/source"
