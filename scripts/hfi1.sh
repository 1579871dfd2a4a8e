#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
# Usage: hfi1.sh KDIR SOURCE SYMVERS DIRECTORY [MAKE-ARGUMENT...]
# Builds DIRECTORY/hfi1.ko: the kernel's driver, with our adaptor in place of its
# user_exp_rcv.o. SOURCE is that kernel's source, as a tarball or a tree; if it
# is empty, /usr/src/linux-RELEASE or Debian's package. SYMVERS has
# hfi1_exp_rcv.ko's exports.

set -euo pipefail

top=$(realpath "$(dirname "$0")/..")
kdir=$1 source=$2 symvers=$(realpath "$3") out=$(realpath -m "$4")
shift 4
driver=drivers/infiniband/hw/hfi1

die()
{
	echo "error: $*" >&2
	exit 1
}

version=$(sed -n 's/^#define LINUX_VERSION_\(MAJOR\|PATCHLEVEL\|SUBLEVEL\) //p' \
	"$kdir/include/generated/uapi/linux/version.h" | paste -sd.)
series=${version%.*}
if [[ $source ]]; then
	fields=1,2
else
	# Nobody chose this source, so it must not lack the kernel's fixes.
	fields=1-3
	source=/usr/src/linux-$(sed -n 's/.*UTS_RELEASE "\(.*\)"/\1/p' \
		"$kdir/include/generated/utsrelease.h")
	[[ -e $source ]] || source=/usr/src/linux-source-$series.tar.xz
fi
[[ -e $source ]] ||
	die "there is no $source. Install linux-source-$series, or set KSOURCE."
grep -qw hfi1_exp_rcv_open "$symvers" ||
	die "hfi1_exp_rcv.ko was not built: it needs x86-64 and CONFIG_MMU_NOTIFIER"

# Copies keep their times, so that a second build has little to do.
mkdir -p "$out/source"
if [[ -d $source ]]; then
	(cd "$source" && cp -a --parents Makefile $driver "$out/source")
else
	tar -xf "$source" -C "$out/source" --strip-components=1 --wildcards \
		--no-wildcards-match-slash '*/Makefile' "*/$driver"
fi
found=$(sed -n 's/^\(VERSION\|PATCHLEVEL\|SUBLEVEL\) = //p' "$out/source/Makefile" |
	paste -sd.)
if [[ $(cut -d. -f$fields <<<"$found") != "$(cut -d. -f$fields <<<"$version")" ]]; then
	rm -r "$out/source"
	die "$source is Linux $found, but $kdir is for $version"
fi

tree=$out/source/$driver
cp -p "$top"/hfi1_exp_rcv/{hfi1_exp_rcv.h,driver/user_exp_rcv.c} "$tree"

# Another release's files may well be older than the objects.
sum=$(sed -n 1,6p "$out/source/Makefile" | cksum)
[[ -e $out/sum && $(<"$out/sum") == "$sum" ]] || rm -f "$tree"/*.o
echo "$sum" >"$out/sum"

make -C "$kdir" M="$tree" CONFIG_INFINIBAND_HFI1=m \
	KBUILD_EXTRA_SYMBOLS="$symvers" "$@" modules
cp "$tree/hfi1.ko" "$out"
echo "Built $out/hfi1.ko"
