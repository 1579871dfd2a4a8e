#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
# Usage: install.sh, once the tools and the stock kernel's modules are built.
# What can be shown of installing without a guest. run.sh has the rest.

. "$(dirname "$0")/../../scripts/guest/common.sh"
. "$top/tests/report.sh"
cd "$top"

kdir=$(kernel_directory stock)/build
dir=$top/build/install
unset MAKEFLAGS MFLAGS

reference_is_current()
{
	scripts/reference.sh | diff -u Documentation/reference/interfaces.md - ||
		die "run 'make reference'"
}

# is_in FILE: each word that is read, as code or in bold.
is_in()
{
	local name count=0

	while read -r name; do
		grep -qE "\`$name\`|^\.B $name\$" "Documentation/$1" ||
			die "Documentation/$1 lacks $name"
		count=$((count + 1))
	done
	((count))
}

# listed MACROS FILE...: the names in those X-macros.
listed()
{
	sed -En "/^#define \w*($1)\(X\)/,/[^\\]\$/p" "${@:2}" | grep -oP '\bX\(\K\w+'
}

manual_is_complete()
{
	local module page

	for module in svcrdma p9rdma; do
		for page in reference/$module.md man/$module.4; do
			modinfo -p build/stock/$module/$module.ko | cut -d: -f1 | is_in "$page"
		done
	done
	for module in svcrdma p9rdma hfi1_exp_rcv; do
		listed 'COUNTERS|GAUGES|TOTALS|ATTRS' $module/{boundary.h,kernel/counters.c} |
			is_in "reference/${module%%_*}.md"
	done
	sed -n 's/^\tX(\(\w*\), .*/\1/p' include/rdmaxx/error.h | grep -vx closed |
		is_in guide/troubleshooting.md
}

versions_agree()
{
	local version module name

	version=$(scripts/version.sh)
	[[ $version == +([0-9]).+([0-9]).+([0-9]) ]]
	[[ $(sed -n '1s/.*(\(.*\)).*/\1/p' debian/changelog) == "$version" ]]
	make install-dkms install-hfi1-dkms DESTDIR="$dir/dkms"
	for name in rdmaxx rdmaxx-hfi1; do
		grep -x "PACKAGE_VERSION=\"$version\"" "$dir/dkms/usr/src/$name-$version/dkms.conf"
	done
	for module in svcrdma p9rdma hfi1_exp_rcv; do
		[[ $(modinfo -F version build/stock/$module/$module.ko) == "$version" ]]
	done
	for name in p9rdmad p9rdmad-generator mount.p9rdma rdmaxx-stat; do
		[[ $(build/bin/$name --version) == "$name $version" ]]
	done
}

installs_and_uninstalls()
{
	local root="$dir/a root" file
	local where=(DESTDIR="$root" PREFIX=/opt/x KDIR="$kdir" CXX=g++-12)

	make -C build/stock -f "$top/Makefile" -o modules install-modules "${where[@]}"
	make install-config install-tools "${where[@]}"
	ls "$root"/lib/modules/6.12.*/updates/{svcrdma,p9rdma}.ko
	for file in lib/modprobe.d/{svcrdma,p9rdma}.conf lib/librpma.so sbin/mount.{p9rdma,9p} \
		lib/systemd/system-generators/p9rdmad-generator; do
		[[ -e $root/opt/x/$file ]]
	done
	grep '^ExecStart=/opt/x/sbin/p9rdmad ' \
		"$root/opt/x/lib/systemd/system/p9rdmad.service"
	[[ -z $(find "$root" ! -type d ! -path '*/opt/x/*' ! -name '*rdma.ko') ]]

	touch "$root/opt/x/sbin/another"
	make uninstall "${where[@]}"
	[[ $(find "$root" ! -type d) == "$root/opt/x/sbin/another" ]]
}

# refuses SENTENCE SED-SCRIPT [ARGUMENT...]: for the stock kernel, so edited.
refuses()
{
	local files=(config/auto.conf generated/{utsrelease,uapi/linux/version}.h)
	local said

	mkdir -p "$dir/kernel/include"
	(cd "$kdir/include" && cp --parents "${files[@]}" "$dir/kernel/include")
	(cd "$dir/kernel/include" && sed -i "$2" "${files[@]}")
	said=$(scripts/require.sh "$dir/kernel" "${@:3}") && return 1
	[[ $said == "rdmaxx "*"$1"*. && $said != *$'\n'* ]]
}

# too_old EXPORTS WORDS: for the stock kernel, without those.
too_old()
{
	local said

	grep -vwE "$1" "$kdir/Module.symvers" >"$dir/kernel/Module.symvers"
	said=$(scripts/require-9p.sh "$dir/kernel") && return 1
	[[ $said == "rdmaxx builds no p9rdma.ko, as this kernel lacks $2"* ]]
}

says_why_not()
{
	refuses 'needs CONFIG_INFINIBAND,' '/^CONFIG_INFINIBAND=/d'
	refuses 'needs CONFIG_SUNRPC,' '/^CONFIG_SUNRPC=/d'
	refuses 'needs clang' '/^CONFIG_CC_IS_GCC=/d' clang-99
	refuses 'needs g++-99' 's/gcc-12/gcc-99/; s/GCC_VERSION=12/GCC_VERSION=99/'
	refuses 'needs both' '' gcc-12 /usr/include
	refuses 'absolute paths' '' gcc-12 include /dev/null
	refuses 'no rdma/ib_verbs.h' '' gcc-12 "$dir" /dev/null

	sed -i /^CONFIG_NET_9P=/d "$dir/kernel/include/config/auto.conf"
	scripts/require-9p.sh "$dir/kernel"
	cp "$kdir/Module.symvers" "$dir/kernel"
	scripts/require-9p.sh "$dir/kernel"
	too_old folio_wait_writeback folios
	too_old 'iov_iter_(get_pages2|extract_pages)' 'iov_iter_get_pages2()'
	too_old kernel_tmpfile_open 'a tmpfile()'

	make modules KDIR="$kdir" CC=gcc-99 >"$dir/said" 2>&1 && return 1
	grep 'rdmaxx needs g++-12 .* gcc-99 cannot' "$dir/said"
}

# Our Kbuild around a module of one call, and a stack of one header and symbol.
takes_a_vendor_stack()
{
	mkdir -p "$dir"/vendor/{svcrdma,p9rdma,stack/rdma}
	cd "$dir/vendor"
	ln -s "$top"/{Kbuild,scripts} .
	touch p9rdma/Kbuild
	printf 'obj-m := call.o\ninclude %s/scripts/Kbuild.cxx\n' "$top" >svcrdma/Kbuild
	echo 'int rdma_connect(int vendors_own);' >stack/rdma/ib_verbs.h
	printf '0x12345678\trdma_connect\tvendor_cm\tEXPORT_SYMBOL\t\n' >stack/symvers
	cat >svcrdma/call.c <<-EOT
		#include <linux/module.h>
		#include <rdma/ib_verbs.h>
		int init_module(void) { return rdma_connect(1); }
		MODULE_LICENSE("GPL");
	EOT
	make -C "$kdir" M="$PWD" CC=gcc-12 RDMAXX_HFI1= RDMA_INCLUDE="$PWD/stack" \
		RDMA_SYMVERS="$PWD/stack/symvers" modules
	[[ $(modinfo -F depends svcrdma/call.ko) == vendor_cm ]]
	[[ $(modprobe --dump-modversions svcrdma/call.ko) == *0x12345678?rdma_connect* ]]
}

rm -rf "$dir"
mkdir -p "$dir"
step "install: the reference is current" reference_is_current
step "install: the manual has every parameter and counter" manual_is_complete
step "install: every part has the package's version" versions_agree
step "install: make install and uninstall, with DESTDIR and PREFIX" installs_and_uninstalls
step "install: a kernel or stack that will not do gets one sentence" says_why_not
step "install: a vendor's headers and symbols come first" takes_a_vendor_stack
step "install: a kernel that we cannot be built for is installed all the same" \
	unshare --map-root-user --mount tests/package/kernel-upgrade.sh
