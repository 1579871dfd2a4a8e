#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
# Usage: abi.sh symbols|needs LIBRARY
#        abi.sh header INCLUDE-DIRECTORY
# Prints what a program can depend on, in a form that can be compared.

set -euo pipefail
export LC_ALL=C

# The soname, then each symbol's kind, name and version.
symbols()
{
	objdump -p "$1" | awk '$1 == "SONAME" { print $2 }'
	nm -D --defined-only --with-symbol-versions "$1" | cut -d' ' -f2- | sort
}

needs()
{
	objdump -p "$1" | awk '$1 == "NEEDED" { print $2 }' | sort
}

# Each prototype as the C compiler sees it, each constant, and the one struct.
header()
{
	local cc=(gcc-12 -I"$1" -include librpma.h -x c)

	work=$(mktemp -d)
	trap 'rm -r "$work"' EXIT
	{
		cat <<-'EOT'
			#include <stdio.h>
			#define SHOW(x) printf("%s = %ld\n", #x, (long)(x));
			void take(rpma_log_function *f) {
				void (*g)(enum rpma_log_level, const char *, int,
					const char *, const char *, ...) = f;
			}
			typedef struct rpma_conn_private_data data;
			int main(void) {
			SHOW(sizeof(data)) SHOW(sizeof(((data *)0)->len))
			SHOW(offsetof(data, ptr)) SHOW(offsetof(data, len))
		EOT
		"${cc[@]}" -E -dD -P /dev/null | grep -ow 'RPMA_[A-Z_]*' | sort -u |
			sed 's/.*/SHOW(&)/'
		echo '}'
	} | "${cc[@]}" -Werror -aux-info "$work/prototypes" -o "$work/show" -
	sed -n "s|^/\* $1/librpma.h:[^ ]* \*/ ||p" "$work/prototypes" | sort
	"$work/show"
}

"$1" "$2"
