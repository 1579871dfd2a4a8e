# SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
# shellcheck shell=bash disable=SC2154 # top and cache are common.sh's
# Sourced: how far a soak has got with a commit, and whether its time is up. An item
# is SCENARIO@TARGET, or "package".

. "$top/tests/reuse.sh"

# Prints nothing if the tree differs from it.
clean_commit()
{
	local changes

	changes=$(git -C "$top" status --porcelain 2>/dev/null) || return 0
	[[ $changes ]] || git -C "$top" rev-parse HEAD
}

# begin_soak [MINUTES]
begin_soak()
{
	[[ ${1:-0} == +([0-9]) ]] || die "MINUTES must be a whole number, and is '$1'"
	[[ ! ${1:-} ]] || export soak_ends=$((EPOCHSECONDS + 60 * 10#$1))
	soak_of=$(clean_commit)
	if [[ ! $soak_of ]]; then
		say "This tree is no commit, so only what is kept by its inputs is passed over"
		soak_of=uncommitted-$EPOCHREALTIME
	fi
	export soak_of SOAK=yes
}

time_is_up()
{
	[[ ${soak_ends:-} ]] && ((EPOCHSECONDS >= soak_ends))
}

# soak_key ITEM
soak_key()
{
	echo "soak-$soak_of-${1//\//-}"
}

# soaked ITEM RESULTS: it has passed. An edit meanwhile may have had a part in that.
soaked()
{
	[[ ${soak_of:-} ]] || return 0
	[[ $soak_of == uncommitted-* || $soak_of == "$(clean_commit)" ]] || return 0
	keep "$(soak_key "$1")" "$2"
}

# say_what_is_left ITEM...: fails if any is.
say_what_is_left()
{
	local item left=()

	for item; do
		[[ -e $kept/$(soak_key "$item") ]] || left+=("$item")
	done
	echo "${#left[@]} of the soak's $# items are left"
	printf '%s\n' "${left[@]}" >"$top/build/soak-left"
	((${#left[@]})) || return 0
	printf '%s\n' "${left[@]:0:24}" | xargs | fmt -w 100
	((${#left[@]} <= 24)) || echo "and the others in $top/build/soak-left"
	return 1
}
