# SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
# shellcheck shell=bash disable=SC2034,SC2154 # the variables are prepare_guest's
# A plain machine, with the real hfi1 driver rebuilt over hfi1_exp_rcv.ko.

source=$("$top/scripts/guest/hfi1-source.sh" "$name")
[[ ! -e $source.tar.xz ]] || source+=.tar.xz
out=$top/build/$name-rebuilt

# Linux 7.3 warns of the formats in the driver's own tracepoints, as it loads.
flags=
[[ $name != debug ]] || flags=-DNOTRACE

say "Rebuilding hfi1.ko for the $name kernel"
MAKEFLAGS='' logged "$out.log" at_one_path "$top/scripts/hfi1.sh" "$kernel/build" \
	"$source" "$top/build/$name/Module.symvers" "$out" CC=gcc-12 \
	KCFLAGS="$flags" -j"$(nproc)"
! grep -E 'modpost:|user_exp_rcv.*warning:' "$out.log" >&2 ||
	die "rebuilding hfi1.ko gave warnings"
strip --strip-debug "$out/hfi1.ko"
modules=("$out/hfi1.ko")
