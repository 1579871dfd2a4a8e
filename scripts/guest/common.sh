# SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
# shellcheck shell=bash
# Sourced by the scripts that run on the host: paths, messages and the cache.

set -euo pipefail
shopt -s inherit_errexit

top=$(realpath "$(dirname "${BASH_SOURCE[0]}")/../..")
cache=${RDMAXX_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/rdmaxx}
cache=$(realpath -m "$cache")
PATH=$PATH:/usr/sbin:/sbin

say()
{
	printf '==> %s\n' "$*" >&2
}

die()
{
	printf 'error: %s\n' "$*" >&2
	exit 1
}

# kbuild cannot work in such a path, and QEMU splits its options at commas.
for dir in "$top" "$cache"; do
	[[ $dir != *[[:space:]:,]* ]] ||
		die "'$dir' has a space, colon or comma in it; use another directory"
done

as_root()
{
	if ((EUID == 0)); then
		"$@"
	elif command -v sudo >/dev/null; then
		sudo "$@"
	else
		die "'$1' needs root, and sudo is not installed"
	fi
}

# logged LOG COMMAND...: run a long, noisy step. Shows its newest line every
# 15 s, and the end of its log if it fails.
logged()
{
	local log=$1 start=$SECONDS shown=$SECONDS line newest
	shift

	if ! "$@" 2>&1 </dev/null | tee "$log" | while IFS= read -r line; do
		newest=${line:-${newest:-}}
		((SECONDS - shown >= 15)) || continue
		shown=$SECONDS
		printf '    [%4d s] %.66s\n' $((SECONDS - start)) "$newest" >&2
	done; then
		tail -n 30 "$log" >&2
		die "a command failed; its log is $(realpath "$log")"
	fi
}

# cached NAME FUNCTION INPUT...: print the cache directory that FUNCTION fills.
# It is filled again when an input file changes or an attempt was cut short.
cached()
{
	local name=$1 fill=$2 dir
	shift 2

	dir=$cache/$name-$(cat "$@" | sha256sum | cut -c1-12)
	mkdir -p "$cache"
	(
		flock 9
		[[ ! -e $dir/complete ]] || exit 0
		rm -rf "$dir"
		mkdir "$dir"
		cd "$dir"
		CCACHE_DISABLE=1 "$fill" >&2
		touch complete
	) 9>"$dir.lock"
	echo "$dir"
}

# with_ccache COMMAND...
with_ccache()
{
	PATH=/usr/lib/ccache:$PATH CCACHE_DIR=${CCACHE_DIR:-$cache/ccache} "$@"
}

# at_one_path COMMAND...: with_ccache, and with the checkout where any other would be
# too. kbuild puts absolute paths in its commands and in the modules.
at_one_path()
{
	local unshare=(unshare --mount)

	((EUID == 0)) || unshare+=(--map-root-user)
	if ! "${unshare[@]}" true 2>/dev/null; then # as in some containers
		with_ccache "$@"
		return
	fi
	mkdir -p "$cache/checkout"
	# shellcheck disable=SC2016 # for the inner shell
	with_ccache "${unshare[@]}" sh -ec 'mount --rbind "$1" "$2"; shift 2; exec "$@"' - \
		"$top" "$cache/checkout" "${@//"$top/"/"$cache/checkout/"}"
}

# build_tools [TARGET...]: for the guests.
build_tools()
{
	mkdir -p "$top/build/logs"
	logged "$top/build/logs/tools.log" with_ccache make -C "$top" -f tools/Makefile \
		-j"$(nproc)" CXX=g++-12 "$@"
}

# kernel_directory stock|stock-SERIES|debug|clang|arm64-SIZE: that guest kernel's cache entry.
kernel_directory()
{
	case $1 in
	stock | debug) "$top/scripts/guest/$1-kernel.sh" ;;
	stock-*) "$top/scripts/guest/stock-kernel.sh" "${1#stock-}" ;;
	clang | arm64-*) "$top/scripts/guest/built-kernel.sh" "$1" ;;
	*) die "no such kernel: $1" ;;
	esac
}

# build_for_tests TARGET...: of tests/Makefile, while other guests may be starting.
build_for_tests()
{
	mkdir -p "$top/build/logs"
	(
		flock 9
		MAKEFLAGS='' logged "$top/build/logs/${lane:-make}.log" with_ccache make -C "$top" \
			-f tests/Makefile -j"$(nproc)" "$@"
	) 9>"$top/build/${lane:-machine}.lock"
}
