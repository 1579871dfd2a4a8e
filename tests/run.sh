#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
# Usage: run.sh [--soak] [list | [NAME][@KERNEL/MACHINE]...]
# Runs the named checks and scenarios, or all of them. With --soak, runs the
# scenarios where they are too long for CI, and nothing else.

. "$(dirname "$0")/../scripts/guest/common.sh"
. "$top/tests/report.sh"
cd "$top"
unset MAKEFLAGS MFLAGS

linters=(clang-format clang-tidy checkpatch shellcheck sparse ruff mypy)
alone=runs-on pair=pair-on
if [[ ${1:-} == --soak ]]; then
	alone=soak-on pair=soak-pair-on
	export SOAK=yes
	shift
fi
wishes=("$@")

# programs VARIABLE: those that tests/Makefile lists in it.
programs()
{
	make -s -f tests/Makefile "list-$1"
}

names()
{
	printf '%s\n' lint "${linters[@]}" gate host coverage fuzz harness install package \
		bench-report prometheus
	programs host-tests
	programs fuzzers
	basename -s .sh tests/scenarios/*.sh
}

# wanted NAME...: whether any was asked for.
wanted()
{
	local name

	((${#wishes[@]})) || return 0
	for name; do
		[[ " ${wishes[*]} " != *" $name "* ]] || return 0
	done
	return 1
}

program()
{
	logged build/logs/make.log make -f tests/Makefile -j"$(nproc)" "$@"
}

# One result for each GoogleTest case, and one for how the program ended.
gtest()
{
	local word name

	LLVM_PROFILE_FILE=build/host/$1.profraw step "$1" "build/host/$1" --gtest_color=no --gtest_print_time=0
	sed -n 's/^\[ *OK \] /ok /p; s/, where .*//
		s/^\[ *FAILED *\] \(\S*\.\S*\)$/FAILED \1/p
		s/^\[ *SKIPPED \] \(\S*\.\S*\)$/skipped \1/p' "build/logs/$1.log" |
		awk '!seen[$0]++' |
		while read -r word name; do report "$word" "$1: $name"; done
}

# headings FILE...: with those implied. What CI runs on the stock kernel, a soak
# runs on Debian's other two, and with four CPUs.
headings()
{
	local others='stock-6.1/mlx5 stock-7.3/mlx5-smp'

	sed -n "/^# [a-z-]*-on: /p
		s|^# runs-on:.* stock/mlx5\( .*\)\?\$|# soak-on: $others|p
		s|^# pair-on:.* stock/mlx5+rxe.*|# soak-pair-on: $others|p" "$@"
}

# scenarios HEADING TARGET: the wanted files that name the target under it.
scenarios()
{
	local file name target=${2/+/[+]}

	for file in tests/scenarios/*.sh; do
		name=${file##*/} name=${name%.sh}
		wanted "$name" "$name@$2" "@$2" || continue
		! grep -qE "^# $1:.* $target( |\$)" <<<"$(headings "$file")" || echo "$file"
	done
}

# targets HEADING: those of the wanted scenarios, the most named first.
targets()
{
	local target

	headings tests/scenarios/*.sh | sed -n "s/^# $1: //p" | xargs -rn1 | sort |
		uniq -c | sort -rn | while read -r _ target; do
			[[ -z $(scenarios "$1" "$target") ]] || echo "$target"
		done
}

# boot CPUS TARGET ROLE FILE...
boot()
{
	RDMAXX_CPUS=${RDMAXX_CPUS:-$1} tests/boot.sh "${@:2}" ||
		report FAILED "starting a guest for $2"
}

# A second CPU finds races, but slows a guest down if the host has none to give.
spare_cpus=$(($(nproc) >= 4 ? 2 : 1))

# in_pool COMMAND...: in the background, once at most one other is running.
in_pool()
{
	(($(jobs -rp | wc -l) < 2)) || wait -n
	{ "$@" || report FAILED "running $*"; } &
}

prepare()
{
	[[ "${prepared:-} " != *" $1 "* ]] || return 0
	prepared+=" $1"
	scripts/guest/modules.sh "$1"
	if [[ $1 == arm64* ]]; then
		scripts/guest/arm64.sh programs
		return
	fi
	scripts/guest/rootfs.sh >/dev/null
	build_tools all
	program peers
}

# start_alone TARGET...: each in a guest of its own.
start_alone()
{
	local target files cpus

	for target; do
		prepare "${target%/*}"
	done
	for target; do
		mapfile -t files < <(scenarios "$alone" "$target")
		cpus=$spare_cpus
		[[ $# != 1 && $target != stock/* ]] || cpus=2
		in_pool boot $cpus "$target" alone "${files[@]}"
		say "Booting a guest for $target"
	done
}

# run_pairs TARGET...: in turn, each in a server guest and a client guest.
run_pairs()
{
	local target files

	for target; do
		mapfile -t files < <(scenarios "$pair" "$target")
		prepare "${target%%/*}"
		[[ $target != *+*/* ]] || prepare "$(dirname "${target#*+}")"
		say "Booting two guests for $target"
		# Not under build/: a socket's path is limited to 107 bytes.
		LINK=$(mktemp -d)/link
		export LINK
		boot $spare_cpus "$target" server "${files[@]}" &
		until [[ -S $LINK || ! $(jobs -rp) ]]; do sleep 0.2; done
		boot $spare_cpus "$target" client "${files[@]}"
		wait
		rm -r "${LINK%/*}"
	done
}

# chosen GROUP VARIABLE: the programs in it that are wanted.
chosen()
{
	local name

	for name in $(programs "$2"); do
		! wanted "$1" "$name" || echo "$name"
	done
}

# What keeps every CPU busy by itself: building, with sparse.
lint_and_build()
{
	if wanted checkpatch sparse lint; then
		# Here, where their progress can be seen.
		scripts/guest/debug-kernel.sh >/dev/null
		scripts/guest/stock-kernel.sh >/dev/null
	fi
	! wanted lint sparse || step sparse tests/lint.sh sparse
	mapfile -t suites < <(chosen host host-tests)
	! wanted coverage || mapfile -t suites < <(programs host-tests)
	mapfile -t fuzzers < <(chosen fuzz fuzzers)
	((${#suites[@]} + ${#fuzzers[@]} == 0)) ||
		program "${suites[@]/#/build/host/}" "${fuzzers[@]/#/build/fuzz/}"
	! wanted harness install || prepare stock
	! wanted prometheus || build_tools all
}

check_with_ruff()
{
	if command -v ruff micromamba >/dev/null; then
		step ruff tests/lint.sh ruff
	else
		report skipped ruff 'install it, or micromamba'
	fi
}

start_host_checks()
{
	local name

	! wanted harness || in_pool tests/harness.sh
	for name in "${fuzzers[@]}"; do
		in_pool step "$name" make -f tests/Makefile "run-$name"
	done
	! wanted gate || in_pool tests/gate.sh
	! wanted install || in_pool tests/package/install.sh
	! wanted bench-report || in_pool step bench-report env PYTHONPATH=tests/bench/report \
		/usr/bin/python3 -B tests/bench/report_test.py
	! wanted prometheus || in_pool step prometheus tests/rdmaxx-stat/prometheus.sh
	! wanted lint ruff || in_pool check_with_ruff
	for name in checkpatch shellcheck clang-format mypy; do
		! wanted lint "$name" || in_pool step "$name" tests/lint.sh "$name"
	done
	for name in "${suites[@]}"; do
		in_pool gtest "$name"
	done
}

# In a subshell, so that it counts and waits for its own jobs alone.
run_the_rest()
(
	[[ $alone == soak-on ]] || lint_and_build
	mapfile -t list < <(targets "$alone")
	start_alone "${list[@]}"
	if [[ $alone == runs-on ]]; then
		start_host_checks
	elif wanted package; then
		in_pool tests/package/run.sh
	fi
	wait
	[[ $alone == soak-on ]] || ! wanted coverage || step coverage tests/coverage.sh
	mapfile -t list < <(targets "$pair")
	run_pairs "${list[@]}"
)

if [[ ${1:-} == list ]]; then
	names
	exit
fi
for wish; do
	[[ $wish == @* ]] || grep -qxF -- "${wish%@*}" <<<"$(names)" ||
		die "there is no test '$wish'; 'make test ONLY=list' shows them"
done
mkdir -p build/logs
: >"$results"

# It is slow, and so takes the CPU that the rest leaves idle.
if [[ $alone == runs-on ]] && wanted lint clang-tidy; then
	step clang-tidy nice -n 19 tests/lint.sh clang-tidy &
fi
run_the_rest
wait
summary
