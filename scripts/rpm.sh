#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
# Builds the RPM packages in build/rpm, from a copy of the sources.

set -euo pipefail
cd "$(dirname "$0")/.."

if ! command -v rpmbuild >/dev/null; then
	echo "error: install rpm-build, and run: dnf builddep rpm/rdmaxx.spec" >&2
	exit 1
fi

version=$(scripts/version.sh)
name=rdmaxx-$version
out=$PWD/build/rpm
options=(--define "_topdir $out/work" --define "_rpmdir $out" --define "_srcrpmdir $out"
	--define '_build_name_fmt %%{NAME}-%%{VERSION}-%%{RELEASE}.%%{ARCH}.rpm')
# Where rpm is not the machine's own package manager, it knows of no package.
rpm -q rpm >/dev/null || options+=(--nodeps)

rm -rf "$out"
mkdir -p "$out/work/SOURCES"
tar -czf "$out/work/SOURCES/$name.tar.gz" --exclude=./build --exclude=./.git \
	--exclude-from=.gitignore --transform "s|^\.|$name|S" .
sed "s/ 0\.0\.0/ $version/" rpm/rdmaxx.spec >"$out/work/rdmaxx.spec"

# The caller's PREFIX or DESTDIR must not reach the packages.
unset MAKEFLAGS MFLAGS PREFIX DESTDIR MODPROBEDIR
rpmbuild -ba "${options[@]}" "$out/work/rdmaxx.spec"
rm -r "$out/work"
ls "$out"/*.rpm
