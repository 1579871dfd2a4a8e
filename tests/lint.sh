#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
# Usage: lint.sh clang-format|clang-tidy|checkpatch|shellcheck|sparse|ruff|mypy

. "$(dirname "$0")/../scripts/guest/common.sh"
cd "$top"

# sources GLOB...: every such file that was not built.
sources()
{
	local glob

	for glob; do
		find . \( -name build -o -name .git \) -prune -o -type f \
			-name "$glob" ! -name '*.mod.c' ! -name probes.h -print
	done | sort
}

# Since version 21 it passes over system headers, which took most of its time. The
# analyzer's default of 225,000 nodes a function would take five times as long.
tidy()
{
	local common=(-std=gnu++20 -funsigned-char -I. -Iinclude -DRDMAXX_PAGE_SHIFT=12
		-Wno-deprecated-builtins # g++ 12 lacks their successors
		-Xclang -analyzer-config -Xclang max-nodes=20000)
	local kernel=(-ffreestanding -nostdinc -fno-exceptions -fno-rtti)
	local user=(-isystem/usr/include/hfi1diag{,/linux-x86_64}
		-idirafter "$(clang++-14 -print-resource-dir)/include") # for libFuzzer
	local status=0

	user+=(-isystem "$(scripts/guest/mlx5-headers.sh)")
	sources '*.cpp' | grep -vE '^./(tests|tools)/' | xargs -P "$(nproc)" -I{} \
		clang-tidy-22 --quiet {} -- "${common[@]}" "${kernel[@]}" || status=1
	sources '*.cpp' | grep -E '^./(tests|tools)/' | xargs -P "$(nproc)" -I{} \
		clang-tidy-22 --quiet {} -- "${common[@]}" "${user[@]}" || status=1
	return $status
}

# An X-macro is a list by design, whose users need not want each column. 6.12 has no
# kzalloc_obj(), and we are out of tree.
checkpatch()
{
	local kernel

	kernel=$(scripts/guest/debug-kernel.sh)
	sources '*.c' '*.h' | xargs "$kernel/source/scripts/checkpatch.pl" \
		--no-tree --terse --show-types \
		--ignore COMPLEX_MACRO,MACRO_ARG_UNUSED,ALLOC_WITH_SIZEOF,LINUX_VERSION_CODE -f
}

sparse()
{
	local name sparse

	sparse=$(scripts/guest/sparse.sh)/sparse
	for name in stock debug; do
		scripts/guest/modules.sh $name C=2 CHECK="$sparse"
		# kbuild skips a checker that it finds too old, and succeeds.
		grep -q 'CHECK .*listener.c' "build/$name.log" ||
			die "sparse did not run on the $name kernel"
	done
}

install_ruff()
{
	logged install.log micromamba create -y -p "$PWD/env" -c conda-forge ruff=0.16
}

# Debian has no ruff, and conda-forge does.
run_ruff()
{
	command -v ruff >/dev/null || PATH=$(cached ruff-0.16 install_ruff /dev/null)/env/bin:$PATH
	sources '*.py' | xargs ruff check --no-cache
	sources '*.py' | xargs ruff format --no-cache --diff
}

case ${1:-} in
clang-format)
	sources '*.[ch]' '*.[ch]pp' | xargs clang-format-14 --dry-run --Werror
	;;
clang-tidy) tidy ;;
checkpatch) checkpatch ;;
shellcheck) { sources '*.sh'; echo .ci/run; } | xargs shellcheck ;;
sparse) sparse ;;
ruff) run_ruff ;;
mypy) /usr/bin/mypy --strict --ignore-missing-imports --cache-dir build/mypy tests/bench/report ;;
*) die "no such linter: ${1:-}" ;;
esac
