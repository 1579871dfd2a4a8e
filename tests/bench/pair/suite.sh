# SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
# shellcheck shell=bash disable=SC2154 # the variables are run.sh's
# Sourced by run.sh: what a pair's suite is written with. A measurement belongs
# to the case $name and the side $side.

# on server|client COMMAND...: runs it there, and prints its output.
on()
{
	ask "$@"
	await "$1"
}

# on_both COMMAND...: at the same time.
on_both()
{
	ask server "$@"
	ask client "$@"
	await server client
}

fields()
{
	local IFS=$'\t'

	echo "$*"
}

about()
{
	fields about "$1" "$2" >>"$run/samples"
}

# sample METRIC VALUE: this round's.
sample()
{
	fields sample "$name" "$side" "$1" "$2" >>"$run/samples"
}

wanted()
{
	[[ $1 =~ ${CASES:-.} ]]
}

counted_machines()
{
	echo "${counted[0]}${counted[1]:+ and ${counted[1]}}"
}

side_is_wanted()
{
	[[ $1 =~ ^(${SIDES:-.*})$ ]]
}

# Goals and limits are set for stock 6.12 on the card with no IOMMU.
is_reference()
{
	[[ $target == stock/card* ]]
}

# target CASE METRIC RULE GOAL LIMIT [OTHER-CASE]: see report/samples.py. Other than
# on the reference, no ratio need be below 1.
target()
{
	local goal=$4 limit=$5

	if [[ $3 == ratio ]] && ! is_reference; then
		goal=${goal/#0.*/1} limit=${limit/#0.*/1}
	fi
	wanted "$1" && wanted "${6:-$1}" || return 0
	fields target "$1" "$2" "$3" "$goal" "$limit" "${6:-}" >>"$run/samples"
}

# begin CASE: false if it is not wanted.
begin()
{
	wanted "$1" || return
	say "$1"
	name=$1
}

# compare CASE GOAL LIMIT COMMAND...: runs "COMMAND... ours" and "COMMAND...
# baseline" in each round, and alternates which goes first. Every other round also
# has the other_sides, unless there is to be a profile.
compare()
{
	local round side context sides=(ours baseline)

	begin "$1" || return 0
	prepare_counting
	target "$name" "$cost" ratio "$2" "$3"
	[[ $target == hosts ]] || target "$name" without_rep ratio 1 "${3/#0.*/1}"
	for ((round = 1; round <= rounds; round++)); do
		context=("${other_sides[@]}")
		[[ $((round % 2)) == 1 && ${PROFILE:-0} == 0 ]] || context=()
		for side in "${sides[@]}" "${context[@]}"; do
			side_is_wanted "$side" || continue
			"${@:4}" "$side"
		done
		sides=("${sides[1]}" "${sides[0]}")
	done
}

# operate MOUNT KIND BYTES DEPTH COUNT SIDE: on the client's mount, or for the
# floor with bare verbs. Checks that our module served ours, and nothing else.
operate()
{
	local count=$(($5 * scale)) before served

	if [[ $6 == floor ]]; then
		on client bare-verbs "$server" "$floor_port" "$2" "$3" $count "$4"
		return
	fi
	before=$(whole_number "$(served_by_us)")
	on client operate_on "$1" "$2" "$3" $count "$4"
	served=$(($(whole_number "$(served_by_us)") - before))
	if [[ $6 == ours ]]; then ((served >= count)); else ((served < 4)); fi ||
		die "our module carried $served of the $count requests of '$6'"
}

# same_on_both MOUNT: a file that either side writes is the same on the other.
same_on_both()
{
	local up down

	up=$(on client write_sample "$1/up-$1")
	down=$(on server write_sample "export/down-$1")
	[[ $(on server print_sum "export/up-$1") == "$up" &&
		$(on client print_sum "$1/down-$1") == "$down" ]] ||
		die "a file on $1 differs between the server and the client"
}

floor_port=20051
other_sides=(tcp floor)
