#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
# Usage: run.sh [list | SUITE[@KERNEL/MACHINE]...]
# Runs the named suites, or all, each in a guest or a pair of its own.
# Documentation/guide/benchmarks.md describes the variables.

. "$(dirname "$0")/../../scripts/guest/common.sh"
. "$top/scripts/guest/qemu.sh"
cd "$top"
unset MAKEFLAGS MFLAGS

limit_s=${LIMIT_S:-3600}
mode=table profile=off
[[ ${PROFILE:-0} == 0 ]] || ROUNDS=${ROUNDS:-1} mode=profile profile=on
[[ ${ROUNDS:-1} =~ ^[1-9][0-9]*$ ]] || die "ROUNDS must be a number, from 1 up"

# Every SUITE@KERNEL/MACHINE.
all()
{
	local file

	for file in tests/bench/suites/*.sh; do
		sed -n 's/^# bench-on: //p' "$file" | xargs -rn1 |
			sed "s|^|$(basename "$file" .sh)@|"
	done
}

# build VARIABLE: the tools, and the programs that tests/Makefile lists there.
build()
{
	local programs

	mapfile -t programs < <(make -s -f tests/Makefile \
		--eval="paths: ; @printf '%s\n' \$($1)" paths)
	build_tools all
	logged build/logs/make.log make -f tests/Makefile -j"$(nproc)" \
		"${programs[@]}"
}

# The guest's clock follows its instructions, so that a busy host adds no timer
# ticks to a count.
boot()
{
	local suite=$1 target=$2 run=$3 status=0

	truncate -s 1G "$run/out.tar"
	echo "${CASES:-.}" >"$run/bench-cases"

	RDMAXX_KVM=0 RDMAXX_CPUS=${RDMAXX_CPUS:-1} tcg_threads=single prepare_guest \
		"$target" "$run" "tests/bench/guest.sh $suite $rounds $mode"
	tar -rf "$run/payload.tar" -C "$run" --transform 's|^|rdmaxx/|' bench-cases

	say "Measuring $suite on $target"
	timeout --foreground "$limit_s" "${qemu[@]}" -icount shift=0 \
		-plugin "build/bench/counter.so,out=$run/counts,profile=$profile" \
		-drive "file=$run/out.tar,format=raw,if=virtio" \
		-serial "file:$run/console.log" -serial null </dev/null || status=$?
	((status == 0 || status == 124)) || say "QEMU ended with status $status"
	tar -xmf "$run/out.tar" -C "$run"
	rm "$run/out.tar"
}

# in_one_guest SUITE TARGET DIRECTORY
in_one_guest()
{
	boot "$@"
	if [[ ! -e $3/passed ]]; then
		tail -n 60 "$3/console.log" | c++filt >&2
		die "$1 failed on $2, or did not finish in $limit_s s"
	fi
	printf 'about\t%s\t%s\n' title "$1" baseline baseline kernel "$(<"$3/kernel")" \
		method 'instructions other than rep, counted by QEMU' >"$3/samples"
}

report()
{
	/usr/bin/python3 -B tests/bench/report "$@"
}

if [[ ${1:-} == list ]]; then
	all
	exit
fi
if [[ ${BENCH_SERVER:-}${BENCH_CLIENT:-} ]]; then
	build pair-benchmarks
	exec tests/bench/check-hosts.sh build/hosts
fi
chosen=()
for wish; do
	mapfile -t matches < <(all | awk -F@ -v wish="$wish" '$0 == wish || $1 == wish')
	[[ $wish != *@*/* || ! -e tests/bench/suites/${wish%@*}.sh ]] || matches=("$wish")
	((${#matches[@]})) ||
		die "there is no suite '$wish'; 'make bench ONLY=list' shows them"
	chosen+=("${matches[@]}")
done
(($#)) || mapfile -t chosen < <(all)

status=0
for name in "${chosen[@]}"; do
	run=$top/build/bench/${name//[@\/]/-}
	target=${name#*@}
	rounds=${ROUNDS:-$(sed -n 's/^# rounds: //p' "tests/bench/suites/${name%@*}.sh")}
	: "${rounds:=5}"
	scripts/guest/modules.sh "${target%/*}"
	rm -rf "$run"
	mkdir -p "$run"
	if grep -q '^# counted:' "tests/bench/suites/${name%@*}.sh"; then
		build pair-benchmarks
		LIMIT_S=${LIMIT_S:-$(sed -n 's/^# limit-s: //p' "tests/bench/suites/${name%@*}.sh")} \
			tests/bench/pair/run.sh "${name%@*}" "$target" "$run" "$rounds" ||
			{ status=1 && continue; }
	else
		build benchmarks
		in_one_guest "${name%@*}" "$target" "$run"
	fi
	[[ $mode != profile || ! -s $run/regions && ! -s $run/runs ]] || report profile "$run"
	report table "$run" | tee "$run/table" || status=1
	report chart "$run/chart.svg" "$run"
done
exit $status
