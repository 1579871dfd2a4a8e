#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
# Usage: folders.sh
# Fails if a folder of p9rdmad includes one that comes after it.

set -eu
cd "$(dirname "$0")/../../tools/p9rdmad"

order=(base protocol exports files backend session rdma process)
allowed=
status=0

for folder in */; do
	if [[ " ${order[*]} " != *" ${folder%/} "* ]]; then
		echo "tools/p9rdmad/$folder has no place in the order of $0" >&2
		status=1
	fi
done

# Another folder is named in full, so a path in quotes is wrong too.
for folder in "${order[@]}"; do
	allowed+=${allowed:+|}$folder
	if grep -rnE '^\s*#\s*include\s*(<tools/p9rdmad/|".*/)' "$folder" |
		grep -vE "<tools/p9rdmad/($allowed)/\w+\.hpp>" >&2; then
		echo "tools/p9rdmad/$folder may include only: ${allowed//|/ }" >&2
		status=1
	fi
done
exit $status
