#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
# Usage: coverage.sh, once the host tests have run.
# Reports how many of the engines' branches they took, those in kunit/ among
# them. Fails if a module is below the floor.

. "$(dirname "$0")/../scripts/guest/common.sh"
cd "$top"

floor=90
out=build/coverage
programs=(build/host/{unit,svcrdma,p9rdma,resume}-test)
modules=(common svcrdma p9rdma hfi1_exp_rcv)

mkdir -p $out
llvm-profdata-14 merge -o $out/all.profdata "${programs[@]/%/.profraw}"

cover()
{
	local objects=("${programs[@]/#/-object=}")

	llvm-cov-14 "$@" -compilation-dir="$top" -instr-profile=$out/all.profdata "${programs[0]}" \
		"${objects[@]:1}" "${modules[@]}"
}

cover show -show-branches=count -output-dir=$out/lines
cover export -format=lcov | awk -F: -v top="$top/" -v floor=$floor '
	function row(name, taken, all) {
		printf "%-34s %5d of %4d  %5.1f%%\n", name, taken, all, 100 * taken / all
	}
	$1 == "SF" { file = substr($2, length(top) + 1); split(file, part, "/") }
	$1 == "BRF" { all[part[1]] += found = $2 }
	$1 == "BRH" && found { taken[part[1]] += $2; row(file, $2, found) }
	END {
		for (name in all) {
			row(name, taken[name], all[name])
			low += 100 * taken[name] < floor * all[name]
		}
		exit low || !length(all)
	}' || die "a module is below $floor%; $out/lines has each branch"
