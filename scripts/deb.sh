#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
# Builds the Debian packages in build/deb, from a copy of the sources.

set -euo pipefail
cd "$(dirname "$0")/.."

if ! command -v dpkg-buildpackage >/dev/null || ! dpkg-checkbuilddeps; then
	echo "error: to install what the packages need, run: apt-get build-dep ./" >&2
	exit 1
fi

rm -rf build/deb
mkdir -p build/deb/rdmaxx
tar -c --exclude=./build --exclude=./.git --exclude-from=.gitignore . |
	tar -x -C build/deb/rdmaxx

# The caller's PREFIX or DESTDIR must not reach the packages.
unset MAKEFLAGS MFLAGS PREFIX DESTDIR MODPROBEDIR
(cd build/deb/rdmaxx && dpkg-buildpackage --no-sign)
rm -r build/deb/rdmaxx
ls build/deb/*.deb
