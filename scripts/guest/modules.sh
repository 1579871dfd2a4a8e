#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
# Usage: modules.sh KERNEL [MAKE-ARGUMENT...]
# Builds the modules for a guest kernel, in build/KERNEL, and fails on any
# warning. kbuild writes beside the sources, so that is a tree of links.

. "$(dirname "$0")/common.sh"

name=$1
shift
kernel=$(kernel_directory "$name")
tree=$top/build/$name
for_tests=(RDMAXX_MODEL=m RDMAXX_RETRIES=m)
[[ $name != debug ]] || for_tests=(RDMAXX_MODEL=m RDMAXX_KUNIT=m) # it has no kprobes
make=(make CC=gcc-12)
# With more threads, Debian 12's pahole gives other bytes each time.
[[ $name != stock ]] || make+=(MODULE_PAHOLE_FLAGS=-j1)
[[ $name != stock-7.3 ]] || make=("$top/scripts/guest/in-trixie.sh" make)
if [[ -e $kernel/toolchain ]]; then
	read -ra toolchain <"$kernel/toolchain"
	make=(make "${toolchain[@]}")
	for_tests=()
fi

mkdir -p "$tree"
exec 9>"$tree.lock"
flock 9
find "$tree" -xtype l -delete
cd "$top"
mapfile -t modules < <(find . -name build -prune -o -path './*/Kbuild' -printf '%h\n')
find Kbuild common include scripts "${modules[@]}" -type f ! -name '*.mod.c' \
	! -name probes.h -regex '.*\(Kbuild[^/]*\|\.\([ch]\|[ch]pp\|lds\|sh\)\)' |
	while read -r file; do
		[[ $tree/$file -ef $file ]] && continue
		mkdir -p "$(dirname "$tree/$file")"
		ln -sfr "$top/$file" "$tree/$file"
	done

say "Building the modules for the $name kernel"
unset MAKEFLAGS MFLAGS
logged "$tree.log" at_one_path "${make[@]}" -C "$kernel/build" M="$tree" -j"$(nproc)" \
	"${for_tests[@]}" "$@" modules
if grep -iE -A4 'warning:|error:' "$tree.log" >&2; then
	rm -r "$tree" # or the next build would have nothing to say
	die "the build for the $name kernel gave warnings"
fi
