#!/bin/sh
# SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
# Usage: dkms-rdmaxx|dkms-rdmaxx-hfi1 RELEASE
# Run when a kernel or its headers are installed. Has DKMS build what this file is
# named for, and never fails: without our modules, the in-tree ones serve.

release=$1 name=${0##*/dkms-}

# This file outlasts its package, until that is purged.
version=$(dkms status "$name" 2>/dev/null |
	sed -n "s|^$name/\([^,:]*\).*|\1|p" | sort -V | tail -n 1)
[ "$version" ] && [ -e "/lib/modules/$release/build/include" ] || exit 0
[ ! -e /etc/dkms/no-autoinstall ] || exit 0

dkms install "$name/$version" -k "$release" >&2 ||
	echo "$name was not built for Linux $release; the in-tree modules will serve there." >&2
