#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
# Usage: run.sh [--soak] [list | [NAME][@KERNEL/MACHINE]...]
# Runs the named checks and scenarios, or all of them but those that have passed with
# the same inputs. With --soak, runs the scenarios where they are too long for CI, and
# nothing else; it then starts none after $MINUTES.

. "$(dirname "$0")/../scripts/guest/common.sh"
. "$top/tests/parts.sh"
. "$top/tests/pool.sh"
cd "$top"
unset MAKEFLAGS MFLAGS

linters=(clang-format clang-tidy checkpatch shellcheck sparse ruff mypy manual)
alone=runs-on pair=pair-on soak=
if [[ ${1:-} == --soak ]]; then
	alone=soak-on pair=soak-pair-on soak=yes
	shift
fi
wishes=("$@")
# The files for each "TARGET alone|pair PARTS".
declare -A guests=()
checks=() items=() times=()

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

# targets HEADING FILE: with those implied. What CI runs on the stock kernel, a soak
# runs on Debian's other two, and with four CPUs.
targets()
{
	local others='stock-6.1/mlx5 stock-7.3/mlx5-smp'

	sed -n "/^# [a-z-]*-on: /p
		s|^# runs-on:.* stock/mlx5\( .*\)\?\$|# soak-on: $others|p
		s|^# pair-on:.* stock/mlx5+rxe.*|# soak-pair-on: $others|p" "$2" |
		sed -n "s/^# $1: //p" | tr ' ' '\n' | sort -u
}

# still_to_do ITEM: reports it instead, if this commit's soak has been through it.
still_to_do()
{
	local key

	[[ $soak ]] || return 0
	items+=("$1")
	key=$(soak_key "$1")
	is_kept "$key" || { forget "$key"; return 0; }
	recall "$key"
	return 1
}

# choose_scenarios HEADING alone|pair
choose_scenarios()
{
	local file name parts target

	for file in tests/scenarios/*.sh; do
		name=${file##*/} name=${name%.sh} parts=
		for target in $(targets "$1" "$file"); do
			wanted "$name" "$name@$target" "@$target" || continue
			still_to_do "$name@$target" || continue
			parts=${parts:-$(parts_of "$file")}
			guests[$target $2 ${parts// /-}]+=" $file"
		done
	done
}

# choose GROUP NAME...
choose()
{
	local name

	for name in "${@:2}"; do
		! wanted "$1" "$name" || checks+=("$name")
	done
}

choose_checks()
{
	local list

	if [[ $soak ]]; then
		! wanted package || ! still_to_do package || checks=(package)
		return
	fi
	choose lint "${linters[@]}"
	choose - gate harness install bench-report prometheus
	mapfile -t list < <(programs host-tests)
	if wanted coverage; then checks+=("${list[@]}"); else choose host "${list[@]}"; fi
	mapfile -t list < <(programs fuzzers)
	choose fuzz "${list[@]}"
}

# chosen NAME...: whether any is among the checks.
chosen()
{
	local name

	for name; do
		[[ " ${checks[*]} " != *" $name "* ]] || return 0
	done
	return 1
}

# kernels_of TARGET
kernels_of()
{
	echo "${1%%/*}"
	[[ $1 != *+*/* ]] || dirname "${1#*+}"
}

kernels_to_build_for()
{
	local guest

	for guest in "${!guests[@]}"; do
		kernels_of "${guest%% *}"
	done
	! chosen harness install || echo stock
}

# timed NAME COMMAND...
timed()
{
	local start=$SECONDS

	"${@:2}"
	say "$1 took $((SECONDS - start)) s"
	times+=("$(printf '%6d s  %s' $((SECONDS - start)) "$1")")
}

# try_building NAME COMMAND...: sets built, or reports why not.
try_building()
{
	local - log=$top/build/logs/building-${1// /-}.log its_own

	set +e
	(set -e; "${@:2}") 2>&1 | tee "$log" >&2
	built=$((!$?))
	((!built)) || return 0
	its_own=$(sed -n 's/^error: .*; its log is //p' "$log" | head -n 1)
	report FAILED "building $1" "see ${its_own:-$log}"
}

# build NAME COMMAND...: or else the run ends.
build()
{
	timed "$1" try_building "$@"
	((built)) || { finish; exit 1; }
}

# Here, where their progress can be seen. A soak makes each in its turn.
make_kernels()
{
	local kernel

	if chosen checkpatch sparse gate; then
		kernel_directory debug
		kernel_directory stock
	fi
	for kernel in "${kernels[@]}"; do
		[[ $soak ]] || kernel_directory "$kernel"
	done
	((${#kernels[@]} == 0)) || scripts/guest/rootfs.sh
} >/dev/null

build_modules()
{
	scripts/guest/modules.sh "$1"
	[[ $1 != arm64* ]] || with_ccache scripts/guest/arm64.sh programs
}

build_programs()
{
	if ((${#guests[@]})) || chosen install prometheus; then
		build_tools all
	fi
	((${#guests[@]} == 0)) || build_for_tests peers
}

# It shares no object with build_for_tests, so no guest need wait for it.
build_for_host()
{
	lane=host build_for_tests "$@"
}

# Guests sleep for much of their time, and these take the CPU that is left idle.
run_host_tests()
{
	local name goals=()

	for name in "${checks[@]}"; do
		[[ $name != *-test ]] || goals+=("build/host/$name")
		[[ $name != *-fuzz ]] || goals+=("build/fuzz/$name")
	done
	((${#goals[@]})) || return 0
	renice -n 19 -p $BASHPID >/dev/null
	try_building "host programs" build_for_host "${goals[@]}"
	((built)) || return 0
	for name in "${goals[@]##*/}"; do
		add_job "$name" 0 tests/host.sh "$name"
	done
	run_pool
}

# What keeps every CPU busy by itself. A soak goes on without a kernel that fails.
build_all()
{
	local kernel guest

	mapfile -t kernels < <(kernels_to_build_for | sort -u)
	time_is_up || build kernels make_kernels
	time_is_up || build programs build_programs
	for kernel in "${kernels[@]}"; do
		! time_is_up || break
		timed "$kernel modules" try_building "$kernel modules" build_modules "$kernel"
		((!built)) || continue
		[[ $soak ]] || { finish; exit 1; }
		for guest in "${!guests[@]}"; do
			! grep -qxF "$kernel" <<<"$(kernels_of "${guest%% *}")" || unset 'guests[$guest]'
		done
	done
	! chosen sparse || timed sparse tests/host.sh sparse
}

# A second CPU finds races, but slows a guest down if the host has none to give.
# cpus_for TARGET alone|pair
cpus_for()
{
	if [[ ${RDMAXX_CPUS:-} ]]; then
		echo "$RDMAXX_CPUS"
	elif (($(nproc) >= 4)); then
		echo 2
	elif [[ $2 == alone ]] && [[ $1 == stock/* || ${#wishes[@]} -gt 0 && ${#guests[@]} == 1 ]]; then
		echo 2
	else
		echo 1
	fi
}

fill_pool()
{
	local guest target kind parts files name

	for guest in "${!guests[@]}"; do
		read -r target kind parts <<<"$guest"
		read -ra files <<<"${guests[$guest]}"
		add_job "${soak:+soak-}$target-$kind-$parts" $((10 + 15 * ${#files[@]})) \
			env "RDMAXX_CPUS=$(cpus_for "$target" "$kind")" \
			tests/boot.sh "$target" "$kind" "${files[@]}"
	done
	for name in "${checks[@]}"; do
		[[ $name == @(sparse|clang-tidy|*-test|*-fuzz) ]] || add_job "$name" 0 tests/host.sh "$name"
	done
}

run_tests()
{
	local host_tests

	run_host_tests &
	host_tests=$!
	fill_pool
	run_pool
	wait $host_tests
}

finish()
{
	local status=0

	printf '%s\n' "${times[@]}" "$(printf '%6d s  in all' $SECONDS)"
	[[ ! $soak ]] || say_what_is_left "${items[@]}" || status=1
	summary || status=1
	return $status
}

if [[ ${1:-} == list ]]; then
	names
	exit
fi
known=$(names)
for wish; do
	[[ $wish == @* ]] || grep -qxF -- "${wish%@*}" <<<"$known" ||
		die "there is no test '$wish'; 'make test ONLY=list' shows them"
done
export RDMAXX_REUSE=${RDMAXX_REUSE:-$(($# == 0))}
[[ $RDMAXX_REUSE == [01] ]] || die "RDMAXX_REUSE must be 0 or 1, and is '$RDMAXX_REUSE'"
[[ ! $soak ]] || begin_soak "${MINUTES:-}"
mkdir -p build/logs
: >"$results"
forget_the_unused
trap end_jobs EXIT

choose_checks
choose_scenarios $alone alone
choose_scenarios $pair pair
# It is slow, and so takes the CPU that the rest leaves idle.
! chosen clang-tidy || run_job clang-tidy nice -n 19 tests/host.sh clang-tidy &
build_all
timed tests run_tests
[[ $soak ]] || ! wanted coverage || timed coverage step coverage tests/coverage.sh
! chosen clang-tidy || timed "waiting for clang-tidy" wait
finish
