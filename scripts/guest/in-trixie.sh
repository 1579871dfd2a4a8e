#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
# Usage: in-trixie.sh COMMAND...
# Runs it with Debian 13's compiler and libraries, which the stock 7.3 headers
# need. It sees the checkout and the cache, through mounts that end with it.

here=$(realpath "$(dirname "$0")")
. "$here/common.sh"
. "$here/archive.sh"

packages=(g++-14 make kmod pahole libelf1t64 libssl3t64)

fill()
{
	say "Fetching Debian 13's compiler"
	source_line deb trixie >sources.list
	as_root true # asks for a password now, where it can be seen
	logged mmdebstrap.log as_root mmdebstrap --verbose --variant=essential \
		--include="${packages[*]}" --aptopt='Acquire::Retries "3"' \
		trixie root.tar "$PWD/sources.list"
	mkdir root
	tar -xf root.tar -C root --no-same-owner --exclude='./dev/*'
	rm -f root.tar
}

root=$(cached trixie fill "$0")/root
mkdir -p "$root$top" "$root$cache"

# shellcheck disable=SC2016 # for the inner shell
exec unshare --map-root-user --mount sh -ec '
	root=$1
	for dir in "$2" "$3" /dev /proc; do mount --rbind "$dir" "$root$dir"; done
	shift 3
	exec chroot "$root" "$@"' - "$root" "$top" "$cache" "$@"
