# SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
# shellcheck shell=bash
# Sourced in a guest: whether a mount of our file system answers from its cache.

# The requests that have been answered, but for those that keep a lease.
answered()
{
	awk '$1 == "time" && $2 == "service" { for (i = 3; i < NF; i++) sum += $i }
		END { print sum }' /sys/module/p9rdma/total/stat
}

# asks_nothing COMMAND...: whatever its status.
asks_nothing()
{
	local before

	before=$(answered)
	"$@" >/dev/null 2>&1 || true
	(($(answered) == before))
}

# cache COMMAND...: runs it until it takes no request.
cache()
{
	eventually 90 asks_nothing "$@"
}
