# SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
# shellcheck shell=bash disable=SC2154 # top and cache are common.sh's
# Sourced: keeps what has passed, under a key that is made of all its inputs.

. "$top/tests/report.sh"

kept=$cache/results
# What any test may depend on. It is the same for a whole run.
host_key=${host_key:-$({
	"$top/scripts/guest/packages.sh" --versions test
	uname -rm
	id -u
	env | sed -En '/^(GTEST_\w+|[A-Z]+SAN_OPTIONS|RUNS|LIMIT_S)=/p' | sort
} | sha256sum)}
export host_key

# key_of COMMAND...: which prints the inputs.
key_of()
{
	local sum

	sum=$({ echo "$host_key"; "$@"; } | sha256sum)
	echo "${sum%% *}"
}

# digest PATH...: the names, modes and contents of the files there.
digest()
{
	find -L "$@" -name __pycache__ -prune -o -type f -printf '%p\0' | LC_ALL=C sort -zu |
		xargs -0r sha256sum
	find -L "$@" -type f -executable | LC_ALL=C sort -u
}

# entries DIRECTORY...: of the cache. One that is made again may have Debian's updates.
entries()
{
	stat -c '%n %y' "${@/%//complete}"
}

# is_kept KEY: and may stand for a run.
is_kept()
{
	[[ ${RDMAXX_REUSE:-1} != 0 && -e $kept/$1/results ]] && touch "$kept/$1"
}

# recall KEY: reports those results again, and puts back the files kept with them.
recall()
{
	[[ ! -d $kept/$1/build ]] || cp -r "$kept/$1/build" "$top"
	sed 's/^ok     /cached /' "$kept/$1/results" | tee -a "$results"
}

# keep KEY RESULTS [FILE...]: the files are under build/. It appears whole or not at all.
keep()
{
	local new

	mkdir -p "$kept"
	new=$(mktemp -d -p "$kept")
	cat "$2" >"$new/results"
	(($# == 2)) || (cd "$top" && cp --parents "${@:3}" "$new")
	mv -T "$new" "$kept/$1" 2>/dev/null || rm -r "$new"
}

# A pass must not hide a later failure with the same inputs.
forget()
{
	rm -rf "${kept:?}/$1"
}

forget_the_unused()
{
	[[ ! -d $kept ]] || find "$kept" -mindepth 1 -maxdepth 1 -mtime +14 -exec rm -rf {} +
}

# unless_kept INPUTS COMMAND...: INPUTS is a function that prints them. The command
# reports its results, and may leave the files in the array products.
unless_kept()
{
	local - key own status file left=()

	key=$(key_of "$1")
	if is_kept "$key"; then
		recall "$key"
		return
	fi
	own=$(mktemp)
	set +e
	(set -e; results=$own "${@:2}")
	status=$?
	set -e
	cat "$own" >>"$results"
	if ((status)) || grep -q ^FAILED "$own" || ! grep -q ^ok "$own"; then
		forget "$key"
	elif [[ $(key_of "$1") == "$key" ]]; then # nobody has edited them meanwhile
		for file in "${products[@]}"; do
			[[ ! -e $top/$file ]] || left+=("$file")
		done
		keep "$key" "$own" "${left[@]}"
	fi
	rm "$own"
	return $status
}
