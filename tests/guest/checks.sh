# SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
# shellcheck shell=bash
# Sourced in a guest: what scenarios assert with.

. scripts/guest/nfs.sh

kmemleak=/sys/kernel/debug/kmemleak

# check EXPRESSION: arithmetic, with its values in the transcript.
check()
{
	(($1))
}

# fails STATUS|PATTERN COMMAND...: it exits with that status; or it fails, and its
# standard error matches. "! command" would not stop a scenario. From 124 on, a
# status means that it timed out, was killed or was never run.
fails()
{
	local - status=0 errors said
	set +x

	if [[ $1 == +([0-9]) ]]; then
		"${@:2}" || status=$?
		((status && status == $1))
		return
	fi
	errors=$(mktemp)
	"${@:2}" 2>"$errors" || status=$?
	said=$(<"$errors")
	rm "$errors"
	echo "$said" >&2
	((status > 0 && status < 124)) && [[ $said =~ $1 ]]
}

# skip REASON: reports a part of the scenario as skipped. The rest goes on.
skip()
{
	echo "skipped $1" >&3
}

# tolerate wrong-remote-keys|late-regions|all: for a scenario that provokes those
# faults of the card, which would otherwise end the guest.
tolerate()
{
	local -A levels=([wrong-remote-keys]=1 [all]=2 [late-regions]=3)

	[[ $fabric != mlx5 ]] || card tolerance "${levels[$1]}"
}

# lasting CI SOAK: prints the second if this is "make soak".
lasting()
{
	[[ ${soak:-} ]] && echo "$2" || echo "$1"
}

# freeze_for SECONDS: the export's disk, which is also the root. /tmp is not on it.
# Sets thaw to the process that ends it.
# shellcheck disable=SC2034
freeze_for()
{
	rm -f /tmp/thawed
	fsfreeze --freeze /
	(
		sleep "$1"
		touch /tmp/thawed
		fsfreeze --unfreeze /
	) &
	thaw=$!
}

# eventually SECONDS COMMAND...
eventually()
{
	local - deadline=$((SECONDS + $1))
	set +x
	shift

	until "$@"; do
		((SECONDS < deadline)) || return
		sleep 0.2
	done
}

logged()
{
	dmesg | grep -E "$1"
}

# The kernel drops its last references from work items, a moment later.
unload()
{
	[[ ! -d /sys/module/$1 ]] || eventually 20 rmmod "$1"
}

serve()
{
	load_modules
	start_nfsd
}

all_connections_closed()
{
	(($(counter connections_accepted) == $(counter connections_closed)))
}

# Our module carried the calls, refused none, and lost no connection.
served_cleanly()
{
	check "$(counter calls) > 0"
	check "$(counter calls_refused) + $(counter messages_discarded) == 0"
	check "$(counter connections_failed) == 0"
}

# verify_io FIO-OPTION...: writes under /mnt, then reads back and compares.
verify_io()
{
	fio --name=io --directory=/mnt --ioengine=psync --rw=write \
		--fallocate=none --verify=crc32c --verify_fatal=1 --unlink=1 \
		--verify_state_save=0 --thread --minimal "$@" >/dev/null
}

# kmemleak ignores young objects, and reports one only on its second sighting.
nothing_leaked()
{
	sleep 5
	echo scan >"$kmemleak"
	echo scan >"$kmemleak"
	! grep . "$kmemleak"
}

# run_each FUNCTION...: goes on after one that fails, and then names those.
run_each()
{
	local name status failed=

	for name; do
		set +e
		(set -e; "$name")
		status=$?
		set -e
		((status == 0)) || failed+=" $name"
	done
	[[ ! $failed ]]
}
