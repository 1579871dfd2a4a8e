#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
# Usage: host.sh NAME, once what it needs is built.
# Runs a test that is not a scenario, unless it has passed with the same inputs.

. "$(dirname "$0")/../scripts/guest/common.sh"
. "$top/tests/soak.sh"
cd "$top"

name=$1

# One result for each GoogleTest case, and one for how the program ended.
gtest()
{
	local word case

	LLVM_PROFILE_FILE=build/host/$name.profraw step "$name" "build/host/$name" \
		--gtest_color=no --gtest_print_time=0
	sed -n 's/^\[ *OK \] /ok /p; s/, where .*//
		s/^\[ *FAILED *\] \(\S*\.\S*\)$/FAILED \1/p
		s/^\[ *SKIPPED \] \(\S*\.\S*\)$/skipped \1/p' "build/logs/$name.log" |
		awk '!seen[$0]++' |
		while read -r word case; do report "$word" "$name: $case"; done
}

# with_what_it_names PROGRAM: the files of ours that it may open, by its strings.
with_what_it_names()
{
	local path paths=("$1")

	for path in $(readelf -p .rodata "$1" | grep -aoE '[[:alnum:]_.-]+(/[[:alnum:]_.-]+)+' |
		grep -v '^\.\.' | sort -u); do
		[[ ! -e $path ]] || paths+=("$path")
	done
	digest "${paths[@]}"
}

whole_tree()
{
	local paths

	mapfile -t paths < <(find . -mindepth 1 -maxdepth 1 ! -name build ! -name .git)
	digest "${paths[@]}"
}

kernels()
{
	local kernel

	for kernel; do
		entries "$(kernel_directory "$kernel")"
	done
}

inputs()
{
	echo "$name"
	digest tests/{host,report}.sh scripts/guest/common.sh
	case $name in
	*-test) with_what_it_names "build/host/$name" ;;
	*-fuzz)
		digest "build/fuzz/$name"
		make -sn -f tests/Makefile -o "build/fuzz/$name" "run-$name"
		;;
	gate)
		digest tests/gate.sh scripts/{Kbuild.*,cxx*}
		kernels stock debug
		;;
	sparse)
		find . \( -name build -o -name .git \) -prune -o -type f \
			\( -name '*.[ch]' -o -name 'Kbuild*' \) -print0 | LC_ALL=C sort -z |
			xargs -0 sha256sum
		digest tests/lint.sh scripts/*.sh scripts/guest/modules.sh
		kernels stock debug
		entries "$(scripts/guest/sparse.sh)"
		;;
	harness)
		digest tests/*.sh tests/{guest,harness} scripts/guest Makefile
		kernels stock
		entries "$(scripts/guest/rootfs.sh)"
		;;
	bench-report | mypy)
		digest tests/{bench,lint.sh}
		find . -name build -prune -o -name '*.py' -print0 | LC_ALL=C sort -z |
			xargs -0 sha256sum
		;;
	prometheus)
		digest build/bin/rdmaxx-stat {tests,tools}/rdmaxx-stat scripts/guest/archive.sh
		;;
	install)
		whole_tree
		kernels stock
		;;
	package)
		whole_tree
		git rev-parse 'HEAD^{tree}'
		kernels stock
		entries "$(tests/package/machine.sh)"
		scripts/guest/packages.sh --versions soak
		;;
	*) die "there is no test '$name'" ;;
	esac
}

run()
{
	case $name in
	*-test) gtest ;;
	*-fuzz) step "$name" make -f tests/Makefile "run-$name" ;;
	gate | harness) "tests/$name.sh" ;;
	sparse | mypy) step "$name" tests/lint.sh "$name" ;;
	bench-report)
		step "$name" env PYTHONPATH=tests/bench/report \
			/usr/bin/python3 -B tests/bench/report_test.py
		;;
	prometheus) step "$name" tests/rdmaxx-stat/prometheus.sh ;;
	install) tests/package/install.sh ;;
	package) tests/package/run.sh ;;
	esac
}

case $name in
ruff)
	if command -v ruff micromamba >/dev/null; then
		step ruff tests/lint.sh ruff
	else
		report skipped ruff 'install it, or micromamba'
	fi
	;;
# These are quick, or keep a verdict for each file.
clang-format | manual | clang-tidy | checkpatch | shellcheck) step "$name" tests/lint.sh "$name" ;;
*)
	products=("build/host/$name.profraw") # for tests/coverage.sh
	unless_kept inputs run
	if [[ $name == package ]]; then
		key=$(key_of inputs)
		[[ ! -e $kept/$key ]] || soaked package "$kept/$key/results"
	fi
	;;
esac
