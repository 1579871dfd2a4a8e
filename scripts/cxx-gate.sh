#!/bin/sh
# SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
# Usage: cxx-gate.sh OBJECT SOURCE
# Fails if a C++ object needs what a kernel lacks. The compiler has already
# refused throw, typeid, most floating point and large stack frames.

set -eu

symbols=$("${NM:-nm}" "$1")

echo "$symbols" | awk -v source="$2" '
function refuse(what) {
	printf "%s: error: %s is not allowed in the kernel (%s)\n", source, what, $NF
	failed = 1
}
$NF ~ /^_GLOBAL__sub_[ID]_/ || $NF == "__cxa_atexit" {
	refuse("a static constructor or destructor"); next
}
$NF ~ /^(_ZGV|__cxa_guard_)/ { refuse("a guarded static"); next }
$NF ~ /^(__cxa_.*(throw|catch|exception)|__gxx_personality|_Unwind_)/ {
	refuse("exception handling"); next
}
$NF ~ /^(_ZT[IS]|__dynamic_cast)/ { refuse("RTTI"); next }
$(NF - 1) !~ /^[Uwv]$/ { next }
$NF ~ /^__[a-z]+[sdxt][fc]([sdt][if])?[0-9]?$/ || $NF ~ /^__float[a-z]+$/ {
	refuse("floating point"); next
}
$NF ~ /^(__cxa_|__aarch64_|_Z(n[wa]|d[la]|N?K?St))|^__[a-z]+[sdt]i[23]$/ {
	refuse("a C++ runtime symbol")
}
END { exit failed }' >&2
