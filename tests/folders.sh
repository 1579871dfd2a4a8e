#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
# Usage: folders.sh DIRECTORY FOLDER...
# Fails if a folder of that directory includes one that comes after it.

set -eu
part=$1
shift
cd "$(dirname "$0")/../$part"

allowed=
status=0

for folder in */; do
	if [[ " $* " != *" ${folder%/} "* ]]; then
		echo "$part/$folder has no place in the order: $*" >&2
		status=1
	fi
done

# Another folder is named in full, so a path in quotes is wrong too.
for folder; do
	allowed+=${allowed:+|}$folder
	if grep -rnE --include='*.[ch]' --include='*.[ch]pp' \
		"^\s*#\s*include\s*(<$part/\w+/|\".*/)" "$folder" |
		grep -vE "<$part/($allowed)/\w+\.h(pp)?>" >&2; then
		echo "$part/$folder may include only: ${allowed//|/ }" >&2
		status=1
	fi
done
exit $status
