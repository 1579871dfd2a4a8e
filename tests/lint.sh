#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
# Usage: lint.sh clang-format|clang-tidy|checkpatch|shellcheck|sparse|ruff|mypy|manual

. "$(dirname "$0")/../scripts/guest/common.sh"
. "$top/tests/reuse.sh"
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

# judge INPUTS FILE COMMAND...: runs it, unless it has passed with what INPUTS FILE prints.
judge()
{
	local key

	key=$(key_of with_command "$@")
	if is_kept "$key"; then
		echo reused >>"$verdicts"
		return
	fi
	forget "$key"
	"${@:3}" || return
	echo ok >>"$verdicts"
	[[ $(key_of with_command "$@") != "$key" ]] || keep "$key" /dev/null
}

with_command()
{
	echo "${*:2}"
	"$1" "$2"
}

# each_file FUNCTION: for those on standard input, on every CPU.
each_file()
{
	local files file verdicts passed

	mapfile -t files
	verdicts=$(mktemp)
	for file in "${files[@]}"; do
		while (($(jobs -rp | wc -l) >= $(nproc))); do wait -n || true; done
		"$1" "$file" &
	done
	wait
	passed=$(wc -l <"$verdicts")
	echo "reused $(grep -c reused "$verdicts") of ${#files[@]} verdicts"
	rm "$verdicts"
	((${#files[@]} && passed == ${#files[@]}))
}

# With every header in its place, and with its comments, which may say NOLINT.
tidy_inputs()
{
	echo "$tidy_configuration"
	clang++-22 -E -frewrite-includes -D__clang_analyzer__ "${flags[@]}" "$1"
}

# Since version 21 it passes over system headers, which took most of its time. The
# analyzer's default of 225,000 nodes a function would take five times as long.
tidy()
{
	local flags=(-std=gnu++20 -funsigned-char -I. -Iinclude -DRDMAXX_PAGE_SHIFT=12
		-Wno-deprecated-builtins # g++ 12 lacks their successors
		-Xclang -analyzer-config -Xclang max-nodes=20000)

	if [[ $1 == ./@(tests|tools)/* ]]; then
		flags+=(-isystem/usr/include/hfi1diag{,/linux-x86_64} "${user_headers[@]}")
	else
		flags+=(-ffreestanding -nostdinc -fno-exceptions -fno-rtti)
	fi
	judge tidy_inputs "$1" clang-tidy-22 --quiet "$1" -- "${flags[@]}"
}

tidy_all()
{
	tidy_configuration=$(sources .clang-tidy | xargs sha256sum)
	user_headers=(-idirafter "$(clang++-14 -print-resource-dir)/include" # for libFuzzer
		-isystem "$(scripts/guest/mlx5-headers.sh)")
	sources '*.cpp' | each_file tidy
}

checkpatch_inputs()
{
	entries "$kernel"
	cat "$1"
}

# An X-macro is a list by design, whose users need not want each column. 6.12 has no
# kzalloc_obj(), and we are out of tree.
checkpatch()
{
	judge checkpatch_inputs "$1" "$kernel/source/scripts/checkpatch.pl" \
		--no-tree --terse --show-types \
		--ignore COMPLEX_MACRO,MACRO_ARG_UNUSED,ALLOC_WITH_SIZEOF,LINUX_VERSION_CODE -f "$1"
}

# The script, and every file that has the name of one that it sources, and so on.
shellcheck_inputs()
{
	local sourced='s,^\s*(\.|source|# shellcheck)\s.*[/=]([^/ ]+\.sh)\b.*,/\2,p'
	local found=$1 before='' names

	until [[ $found == "$before" ]]; do
		before=$found
		names=$(xargs sed -En "$sourced" <<<"$found")
		found=$(grep -F "$1${names:+$'\n'}$names" <<<"$scripts")
	done
	xargs sha256sum .shellcheckrc <<<"$found"
}

check_script()
{
	judge shellcheck_inputs "$1" shellcheck "$1"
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
clang-tidy) tidy_all ;;
checkpatch)
	kernel=$(scripts/guest/debug-kernel.sh)
	sources '*.c' '*.h' | each_file checkpatch
	;;
shellcheck)
	scripts=$(sources '*.sh'; find .ci -type f)
	each_file check_script <<<"$scripts"
	;;
sparse) sparse ;;
ruff) run_ruff ;;
mypy)
	sources '*.py' | grep -v _test.py |
		xargs /usr/bin/mypy --strict --ignore-missing-imports --cache-dir build/mypy
	;;
manual) /usr/bin/python3 -B tests/manual.py ;;
*) die "no such linter: ${1:-}" ;;
esac
