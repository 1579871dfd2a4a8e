#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
# Usage: coverage.sh, once the host tests have run.
# Reports how many of the branches of the engines and of p9rdmad they took, the
# suites in kunit/ among them. Fails if a part is below its floor.

. "$(dirname "$0")/../scripts/guest/common.sh"
cd "$top"

# In percent. Much of rdma/ needs a device, and much of process/ a whole machine, so
# the guests test those; what no host test links is not counted. files/ allows for
# the cases that only root can run.
floors=(common=90 svcrdma=90 p9rdma=90 hfi1_exp_rcv=90
	tools/p9rdmad/{protocol=85,exports=85,files=70,backend=75,session=85,rdma=50,process=50})
out=build/coverage
programs=(build/host/{unit,svcrdma,p9rdma,resume,p9rdmad,p9rdmad-verbs,p9rdmad-threads}-test)

mkdir -p $out
llvm-profdata-14 merge -o $out/all.profdata "${programs[@]/%/.profraw}"

cover()
{
	local objects=("${programs[@]/#/-object=}")

	llvm-cov-14 "$@" -compilation-dir="$top" -instr-profile=$out/all.profdata "${programs[0]}" \
		"${objects[@]:1}" "${floors[@]%=*}"
}

cover show -show-branches=count -output-dir=$out/lines
cover export -format=lcov | awk -F: -v top="$top/" -v floors="${floors[*]}" '
	function row(name, taken, all, note) {
		printf "%-46s %5d of %4d  %5.1f%%%s\n", name, taken, all, all ? 100 * taken / all : 0, note
	}
	BEGIN { words = split(floors, word, "[ =]") }
	$1 == "SF" {
		file = substr($2, length(top) + 1)
		for (i = 1; i < words; i += 2)
			if (index(file, word[i] "/") == 1)
				part = word[i]
	}
	$1 == "BRF" { all[part] += found = $2 }
	$1 == "BRH" && found { taken[part] += $2; row(file, $2, found) }
	END {
		for (i = 1; i < words; i += 2) {
			part = word[i]
			is_low = !all[part] || 100 * taken[part] < word[i + 1] * all[part]
			row(part, taken[part], all[part], (is_low ? ", BELOW " : ", floor ") word[i + 1])
			low += is_low
		}
		exit low
	}' || die "a part is below its floor; $out/lines has each branch"
