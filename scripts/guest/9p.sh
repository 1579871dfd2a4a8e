# SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
# shellcheck shell=bash
# Sourced in a guest, after nfs.sh: p9rdmad and its mounts.

# serve_9p OPTION...: sets daemon to its process ID. Its log is /tmp/p9rdmad.log.
# The array server_as may hold a command to run it with. It does not inherit descriptors
# 5 and 6, which scenarios keep open on its mounts.
serve_9p()
{
	: >/tmp/p9rdmad.log
	# shellcheck disable=SC2154
	"${server_as[@]}" p9rdmad "$@" 2>>/tmp/p9rdmad.log 5>&- 6>&- &
	daemon=$!
	until grep -q listening /tmp/p9rdmad.log; do
		kill -0 "$daemon" || { cat /tmp/p9rdmad.log; return 1; }
		sleep 0.2
	done
}

stop_9p()
{
	kill "$daemon"
	wait "$daemon"
}

# mount_9p [OPTIONS [DIRECTORY [ADDRESS]]]
mount_9p()
{
	mkdir -p "${2:-/mnt}"
	# shellcheck disable=SC2154 # from nfs.sh
	mount -t 9p -o "trans=rdma${1:+,$1}" "${3:-$server}" "${2:-/mnt}"
}
