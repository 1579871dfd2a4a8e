#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
# Usage: profile.sh FUNCTIONS
# Prints where each case's instructions went, from what counts.awk wrote: by
# module, by function, and the functions in which the two sides differ most.

. "$(dirname "$0")/../../../scripts/guest/common.sh"

functions=$1
shown=${PROFILE_LINES:-30}

# rows CASE module|function: OURS IN-TREE DIFFERENCE ENTRIES ENTRIES NAME
rows()
{
	awk -F '\t' -v name="$1" -v by="$2" '$1 == name && $3 == "runs" {
			key = by == "module" ? $4 : $5 " [" $4 "]"
			keys[key]
			work[key, $2] += $6 + $7
			entries[key, $2] += $8
		}
		END {
			for (key in keys)
				printf "%10.0f %10.0f %10.0f %9.2f %9.2f  %s\n",
					work[key, "ours"], work[key, "baseline"],
					work[key, "ours"] - work[key, "baseline"],
					entries[key, "ours"], entries[key, "baseline"], key
		}' "$functions" | c++filt -p
}

heading()
{
	printf '\n%s\n%10s %10s %10s %19s\n' "$1" ours baseline difference 'entries of each'
}

cut -f1 "$functions" | sort -u | while read -r name; do
	heading "$name, by module"
	rows "$name" module | sort -rn
	heading "$name, by function"
	rows "$name" function | sort -rn | sed -n "1,${shown}p"
	heading "$name, by difference"
	rows "$name" function | awk '{ print ($3 < 0 ? -$3 : $3), $0 }' | sort -rn |
		sed -n "1,${shown}s/^[^ ]* //p"
done
