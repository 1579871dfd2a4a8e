#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
# Usage: profile.sh DIRECTORY
# Prints where each case's instructions went, from what a guest left there.

. "$(dirname "$0")/../../scripts/guest/common.sh"
cd "$1"
export LC_ALL=C

# symbols RUN: "ADDRESS 0 NAME", with a mapped file for a name in userspace.
symbols()
{
	awk '{ print $1, 0, $3, $4 }' "symbols.$1"
	awk 'function pad(hex) { return substr("0000000000000000" hex, length(hex) + 1) }
		$2 ~ /x/ {
			split($1, range, "-")
			sub(".*/", "", $6)
			print pad(range[1]), 0, "user", $6
			print pad(range[2]), 0, "user"
		}' "maps.$1"
	echo 0000000000000000 0 user
}

# blocks RUN: "ADDRESS 1 INSTRUCTIONS STRING-STEPS", for each operation.
blocks()
{
	awk -v run="$1" 'FILENAME == "runs" {
			n = split($0, field, "\t")
			if (field[n - 1] != "region")
				next
			wanted[regions++] = field[1] == run
			operations += field[1] == run ? field[n] : 0
			next
		}
		$1 == "region" { at++ }
		$1 == "block" && wanted[at + 0] {
			print $2, 1, $3 / operations, $4 / operations
		}' runs counts
}

awk -F '\t' '$4 == 1 && $6 == "region" && !seen[$1]++ { print $1, $5, $2 }' runs |
	while read -r run side name; do
		printf '\n%s: %s\n%12s %6s %10s\n' "$name" "$side" instructions share string
		sort <(symbols "$run") <(blocks "$run") | awk '
			!$2 { name = $3 " " $4; next }
			{ work[name] += $3; steps[name] += $4; total += $3 }
			END {
				for (name in work)
					printf "%12.1f %5.1f%% %10.1f  %s\n", work[name],
						100 * work[name] / total, steps[name], name
			}' | sort -rn | c++filt -p | tee "profile.$run" | sed -n 1,25p
	done
