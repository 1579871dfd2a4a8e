#!/bin/sh
# SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
# Usage: dkms-link.sh RELEASE
# After DKMS has installed or removed our modules. It would put svcrdma.ko where
# NVIDIA's stack has a stub of that name, so it is given another name, and this
# links the real one to it. depmod.d then prefers ours, and theirs is untouched.

set -eu

cd "/lib/modules/$1"
rm -f updates/rdmaxx/svcrdma.ko*
[ ! -d updates/rdmaxx ] || rmdir -p --ignore-fail-on-non-empty updates/rdmaxx
find . -name 'rdmaxx_svcrdma.ko*' ! -path './weak-updates/*' | while read -r file; do
	mkdir -p updates/rdmaxx
	ln -sf "../../${file#./}" "updates/rdmaxx/${file##*/rdmaxx_}"
done
