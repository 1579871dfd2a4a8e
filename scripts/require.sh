#!/bin/sh
# SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
# Usage: require.sh KDIR [CC [RDMA_INCLUDE RDMA_SYMVERS]]
# If the modules cannot be built for that kernel, says why in one sentence, and
# fails. CC is by default the compiler that built the kernel.

set -eu

kdir=$1 cc=${2:-} includes=${3:-} symvers=${4:-}
config=$kdir/include/config/auto.conf

refuse()
{
	echo "rdmaxx $*."
	exit 1
}

# defined NAME HEADER
defined()
{
	sed -n "s/^#define $1 //p" "$kdir/include/generated/$2" | tr -d '"'
}

enabled()
{
	grep -q "^$1=[ym]" "$config"
}

[ -e "$config" ] || refuse "needs a configured kernel's headers, and $kdir has none"
release=$(defined UTS_RELEASE utsrelease.h)

for option in MODULES INFINIBAND INFINIBAND_ADDR_TRANS SUNRPC; do
	enabled CONFIG_$option ||
		refuse "needs CONFIG_$option, which Linux $release was built without"
done

enabled CONFIG_CC_IS_GCC || : "${cc:=clang}"
: "${cc:=$(sed -n 's/^CONFIG_CC_VERSION_TEXT="\{0,1\}\([^ ]*\).*/\1/p' "$config")}"
if enabled CONFIG_CC_IS_GCC; then
	compiler=g++-$(($(sed -n 's/^CONFIG_GCC_VERSION=//p' "$config") / 10000))
else
	compiler=clang
fi
$cc -x c++ -std=gnu++20 -fsyntax-only /dev/null 2>/dev/null ||
	refuse "needs $compiler for Linux $release, as ${cc##* } cannot compile C++20 here"

[ "${includes:+set}" = "${symvers:+set}" ] ||
	refuse "needs both RDMA_INCLUDE and RDMA_SYMVERS for a vendor's RDMA stack"
[ "$includes" ] || exit 0

found=
for dir in $includes; do
	case $dir in
	/*) [ ! -e "$dir/rdma/ib_verbs.h" ] || found=yes ;;
	*) refuse "needs absolute paths in RDMA_INCLUDE, and $dir is not one" ;;
	esac
done
[ "$found" ] || refuse "found no rdma/ib_verbs.h in RDMA_INCLUDE ($includes)"

[ "${symvers#/}" != "$symvers" ] ||
	refuse "needs an absolute path in RDMA_SYMVERS, and $symvers is not one"
grep -sqw rdma_connect "$symvers" ||
	refuse "found no RDMA symbols in RDMA_SYMVERS ($symvers)"
