#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
# Usage: built-kernel.sh arm64-4k|arm64-64k|clang
# Builds a kind of kernel that Debian does not ship, from Debian's source, once.
# Prints its directory: kernel, build/ (for KDIR), modules.tar, and the file
# toolchain, with the variables that make needs for it.

here=$(realpath "$(dirname "$0")")
. "$here/common.sh"
. "$here/archive.sh"

# What the debug kernel has, but for hfi1 and the checkers.
base=$here/debug-kernel.config
wanted=(PRINTK_TIME MAGIC_SYSRQ DEBUG_KERNEL DEBUG_FS FTRACE FUNCTION_TRACER
	DYNAMIC_FTRACE STACKPROTECTOR STACKPROTECTOR_STRONG NFS_V4_1)
arm64=(SERIAL_AMBA_PL011 SERIAL_AMBA_PL011_CONSOLE SERIAL_8250_PCI PCI_HOST_GENERIC
	ARM64_PTR_AUTH ARM64_PTR_AUTH_KERNEL)
toolchain=(ARCH=arm64 CROSS_COMPILE=aarch64-linux-gnu- CC=aarch64-linux-gnu-gcc-12)
image=arch/arm64/boot/Image

kmake()
{
	make -C source O="$PWD/build" "${toolchain[@]}" -j"$(nproc)" "$@"
}

configure()
{
	printf 'CONFIG_%s=y\n' "${wanted[@]}" >wanted.config
	sed '/^# Expected receive/,$d' "$base" | cat - wanted.config >all.config
	kmake KCONFIG_ALLCONFIG="$PWD/all.config" allnoconfig
	sed -n 's/^# \(CONFIG_.*\) is not set$/--disable \1/p' "$base" |
		xargs source/scripts/config --file build/.config --enable EXPERT
	kmake olddefconfig
	! grep -vxFf build/.config wanted.config
}

fill()
{
	unset MAKEFLAGS MFLAGS

	say "Fetching Debian's linux-source-$series"
	use_archive deb bookworm bookworm-security
	unpack package "linux-source-$series"
	mkdir source
	tar -xf "package/usr/src/linux-source-$series.tar.xz" -C source \
		--strip-components=1
	rm -r package

	say "Building the $name kernel (once; about 12 CPU minutes)"
	logged config.log configure
	logged build.log kmake "${image##*/}" modules
	logged install.log kmake INSTALL_MOD_PATH="$PWD/root/usr" modules_install
	tar -cf modules.tar -C root --exclude=build --exclude=source usr/lib/modules
	ln -s "build/$image" kernel
	echo "${toolchain[*]}" >toolchain
	rm -r apt root
}

name=$1
case $name in
arm64-4k) series=6.12 wanted+=("${arm64[@]}" ARM64_4K_PAGES SHADOW_CALL_STACK) ;;
arm64-64k) series=6.1 wanted+=("${arm64[@]}" ARM64_64K_PAGES) ;;
clang)
	series=6.12 toolchain=(LLVM=-19) image=vmlinux
	wanted+=(CFI_CLANG UNWINDER_ORC CPU_MITIGATIONS MITIGATION_RETPOLINE
		MITIGATION_RETHUNK)
	;;
*) die "no such kernel: $name" ;;
esac
cached "$name" fill "$base" "$0"
