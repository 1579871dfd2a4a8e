# SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
# shellcheck shell=bash disable=SC2034,SC2154 # the variables are prepare_guest's
# A machine whose kernel clears pages and computes rxe's CRC as on a current
# server: with REP STOSB and PCLMULQDQ. Newer kernels have that CRC built in.

cpu+=,+erms,+ssse3,+sse4.1,+sse4.2,+popcnt,+pclmulqdq

if grep -q CONFIG_CRYPTO_CRC32_PCLMUL=m "$kernel/build/.config"; then
	modules=("$("$top/scripts/guest/crc-module.sh" \
		"$(basename "$(realpath "$kernel/build")" | sed s/^linux-headers-//)")"/*.ko)
fi
