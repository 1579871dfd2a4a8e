# SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
# shellcheck shell=bash
# Sourced: which of our files a scenario's guest is given. It can use no others, so a
# change to those does not run it again.

declare -A part_files=(
	[svcrdma]='svcrdma.*'
	[p9rdma]='@(*p9*|*9p*|grant_retries.ko)'
	[hfi1]='hfi1*'
	[librpma]='*rpma*'
	[kunit]='@(rdmaxx_kunit.ko|*_test.cpp)')

# parts_of SCENARIO-FILE: those in its heading, or else the one that its name implies.
parts_of()
{
	local parts part

	parts=$(sed -n 's/^# uses: //p' "$1")
	for part in $parts; do
		[[ ${part_files[$part]:-} ]] || die "$1 uses '$part', which is none of: ${!part_files[*]}"
	done
	case ${1##*/} in
	9p-*) echo "${parts:-p9rdma}" ;;
	hfi1-*) echo "${parts:-hfi1}" ;;
	rpma-*) echo "${parts:-librpma}" ;;
	kunit*) echo "${parts:-kunit}" ;;
	*) echo "${parts:-svcrdma}" ;;
	esac
}

# words_in FILE...: but for their comments.
words_in()
{
	sed '/^\s*#/d' "$@" | grep -oE '[[:alnum:]_./-]+' | sort -u
}

# with_what_they_name FILE...: and what those name in turn, by a path from the top or
# from the file's own directory.
with_what_they_name()
{
	local -A seen=()
	local files=("$@") i word

	for ((i = 0; i < ${#files[@]}; i++)); do
		[[ ! ${seen[${files[i]}]:-} ]] || continue
		seen[${files[i]}]=yes
		echo "${files[i]}"
		for word in $(words_in "${files[i]}" | grep '/.*\.'); do
			word=${word#/rdmaxx/}
			[[ $word != /* ]] || word=${files[i]%/*}$word
			[[ $word != @(tests|scripts)/* || ! -f $word ]] || files+=("$word")
		done
	done
}

# given_to SCENARIO-FILE: in a guest's /rdmaxx that still has everything, the files that
# it gets. A program of no part is given if a script names it.
given_to()
{
	local scripts parts words file part owner

	scripts=$(with_what_they_name scripts/guest/init.sh tests/guest/run.sh "$1")
	parts=$(parts_of "$1")
	# shellcheck disable=SC2086 # a list of files
	words=$(words_in $scripts | tr / '\n')
	echo "$scripts"
	find . \( -name scripts -o -name tests \) -prune -o ! -type d -printf '%P\n' |
	while read -r file; do
		owner=
		for part in "${!part_files[@]}"; do
			# shellcheck disable=SC2053 # a pattern
			[[ ${file##*/} != ${part_files[$part]} ]] || owner+="|$part"
		done
		if [[ $owner ]]; then
			[[ ! " $parts " =~ \ (${owner#|})\  ]] || echo "$file"
		elif [[ $file != bin/* || $'\n'$words$'\n' == *$'\n'${file#bin/}$'\n'* ]]; then
			echo "$file"
		fi
	done
}
