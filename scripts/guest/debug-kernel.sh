#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
# Builds the debug kernel from Debian's source, once, and prints its directory:
# kernel, build/ (for KDIR), source/ and modules.tar.

here=$(realpath "$(dirname "$0")")
. "$here/common.sh"
. "$here/archive.sh"

series=7.3
fragment=$here/debug-kernel.config

# KASAN and UBSAN check the code that handles our modules' memory. In the rest they
# would add a third to the build, and slow every guest.
checked='crypto/% drivers/infiniband/% drivers/iommu/% fs/9p/% fs/kernfs/% fs/netfs/%
	fs/nfsd/% fs/sysfs/% kernel/dma/% kernel/locking/% kernel/sched/build_utility
	kernel/time/timer kernel/workqueue lib/% mm/gup mm/mmu_notifier mm/shrinker
	net/9p/% net/sunrpc/%'
# shellcheck disable=SC2016 # make expands it for each object
unchecked='$(if $(filter-out kernel/locking/lockdep,\
	$(filter '$checked',$(obj)/$(target-stem))),,n)'
unchecked=${unchecked//[$'\\\n']/}

kmake()
{
	KASAN_SANITIZE=$unchecked UBSAN_SANITIZE=$unchecked \
		make -C source O="$PWD/build" CC=gcc-12 -j"$(nproc)" "$@"
}

# allnoconfig leaves on what only CONFIG_EXPERT can turn off.
configure()
{
	kmake KCONFIG_ALLCONFIG="$fragment" allnoconfig
	sed -n 's/^# \(CONFIG_.*\) is not set$/--disable \1/p' "$fragment" |
		xargs source/scripts/config --file build/.config --enable EXPERT
	kmake olddefconfig
}

# Kconfig drops a symbol whose dependencies are unmet, without a word.
check_config()
{
	local lost

	lost=$(grep '^CONFIG_' "$fragment" | grep -vxFf build/.config) || return 0
	die "the debug kernel's configuration lost: $lost"
}

fill()
{
	unset MAKEFLAGS MFLAGS

	say "Fetching Debian's linux-source-$series"
	use_archive deb trixie-backports
	unpack package "linux-source-$series"
	mkdir source
	tar -xf "package/usr/src/linux-source-$series.tar.xz" -C source \
		--strip-components=1
	rm -r package

	say "Building the debug kernel (once; about 25 CPU minutes)"
	logged config.log configure
	check_config
	logged build.log kmake vmlinux modules
	logged install.log kmake INSTALL_MOD_PATH="$PWD/root/usr" modules_install
	tar -cf modules.tar -C root --exclude=build usr/lib/modules
	ln -s build/vmlinux kernel
	rm -r apt root
}

cached "debug-$series" fill "$fragment" "$0"
