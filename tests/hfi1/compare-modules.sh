#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
# Usage: compare-modules.sh stock|debug DIRECTORY
# Links the model's driver twice, each time with the hfi1 driver's own groups and
# pinning: once to our adaptor, and once to that kernel's user_exp_rcv.c.

. "$(dirname "$0")/../../scripts/guest/common.sh"

name=$1 out=$2
kernel=$("$top/scripts/guest/$name-kernel.sh")
source=$("$top/scripts/guest/hfi1-source.sh" "$name")/drivers/infiniband/hw/hfi1
harness=$top/tests/hfi1/driver

# write FILE: from standard input, and only if it would change.
write()
{
	cat >"$1.new"
	cmp -s "$1.new" "$1" || cp "$1.new" "$1"
	rm "$1.new"
}

# side NAME OBJECT...
side()
{
	mkdir -p "$1"
	ln -sf "$harness"/{device,file,adaptor}.c "$1"
	cp -p "$source"/{exp_rcv.[ch],user_pages.c} "$1"
	# Tracing costs the in-tree side nothing here, and so is not counted.
	{
		echo '#define hfi1_cdbg(...) do {} while (0)'
		grep -oh 'trace_hfi1_\w*' "$source"/{user_exp_rcv,chip}.c | sort -u |
			sed 's/.*/#define &(...) do {} while (0)/'
	} | write "$1/trace.h"
	write "$1/Kbuild" <<-EOT
		obj-m := hfi1_$1.o
		hfi1_$1-y := device.o file.o exp_rcv.o user_pages.o ${*:2}
		ccflags-y += -I$harness -I$top/hfi1_exp_rcv
	EOT
}

mkdir -p "$out"
cd "$out"
exec 9>lock
flock 9

side ours adaptor.o
side in_tree user_exp_rcv.o put_tid.o
cp -p "$source"/user_exp_rcv.[ch] in_tree
write in_tree/mmu_rb.h </dev/null
{
	printf '#include "%s"\n' hfi.h trace.h
	grep 'define RCV_ARRAY_RT_' "$source/chip_registers.h"
	sed -n '/^void hfi1_put_tid(/,/^}/p' "$source/chip.c"
} | write in_tree/put_tid.c
echo 'obj-m := ours/ in_tree/' | write Kbuild

say "Linking the model's driver to ours and to the in-tree code"
unset MAKEFLAGS MFLAGS
logged "$out.log" make -C "$kernel/build" M="$out" CC=gcc-12 -j"$(nproc)" \
	KBUILD_EXTRA_SYMBOLS="$top/build/$name/Module.symvers" modules
