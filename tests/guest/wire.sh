# SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
# shellcheck shell=bash
# Sourced in a guest: drives the clients in tests/svcrdma/wire/.

. tests/guest/checks.sh

export SERVER=$server EXPORT=$export_dir

# tabled ours|in-tree: each case in Documentation/reference/conformance.md, and the first
# word of its result.
tabled()
{
	conformance-page | awk -F ' *[|] *' -v server="$1" '$3 ~ /^`8/ {
		gsub(/`/, "", $3)
		split(server == "ours" ? $4 : $5, result, ":")
		print $3, result[1]
	}' | sort
}

table_lists_the_cases()
{
	wire-test --gtest_list_tests --gtest_filter='8*' |
		awk '/^ / { print group $1; next } { group = $1 }' | sort >/tmp/cases
	tabled ours | cut -d ' ' -f 1 | diff - /tmp/cases
}

# results_are_as_tabled ours|in-tree GREP-ARGUMENT...: for the rows that match.
results_are_as_tabled()
{
	local -
	set +x

	tabled "$1" | grep "${@:2}" >/tmp/tabled
	wire-test --gtest_color=no \
		--gtest_filter="$(cut -d ' ' -f 1 /tmp/tabled | paste -sd :)" |
		tee /tmp/transcript | grep -E 'exception|(FAILED|SKIPPED).* ms' || true
	sed -n 's/^\[ *OK \] \(.*\) (.*/\1 yes/p; s/^\[ *FAILED *\] \(.*\) (.*/\1 no/p' \
		/tmp/transcript | sort | diff /tmp/tabled -
}
