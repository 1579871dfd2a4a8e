#!/bin/sh
# SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
# Usage: dkms-rdmaxx RELEASE
# Run when a kernel or its headers are installed. Has DKMS build rdmaxx for that
# kernel, and never fails: without our modules, the in-tree ones serve.

release=$1

# This file outlasts its package, until that is purged.
version=$(dkms status rdmaxx 2>/dev/null |
	sed -n 's|^rdmaxx/\([^,:]*\).*|\1|p' | sort -V | tail -n 1)
[ "$version" ] && [ -e "/lib/modules/$release/build/include" ] || exit 0
[ ! -e /etc/dkms/no-autoinstall ] || exit 0

dkms install "rdmaxx/$version" -k "$release" >&2 ||
	echo "rdmaxx was not built for Linux $release; the in-tree modules will serve there." >&2
