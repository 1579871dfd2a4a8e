# SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
# shellcheck shell=bash
# Sourced in a guest: PostgreSQL, with pgbench's tables.

as_postgres()
{
	local programs=(/usr/lib/postgresql/*/bin)

	(cd / && PATH=${programs[0]}:$PATH PGHOST=/tmp PGCTLTIMEOUT=900 \
		setpriv --reuid postgres --regid postgres --init-groups "$@")
}

is_postgres_up()
{
	as_postgres pg_isready -qt 300
}

# start_postgres DIRECTORY
start_postgres()
{
	as_postgres pg_ctl -sD "$1" -m immediate stop || true
	as_postgres pg_ctl -sD "$1" -l /tmp/postgres.log start
}

# make_postgres DIRECTORY: with few buffers, so that it reads its pages again.
make_postgres()
{
	install -d -o postgres -m 700 "$1"
	as_postgres initdb --data-checksums --locale=C -A trust "$1" >/dev/null
	printf '%s\n' "listen_addresses = ''" "unix_socket_directories = '/tmp'" \
		'shared_buffers = 2MB' 'checkpoint_timeout = 30s' 'jit = off' \
		'dynamic_shared_memory_type = mmap' >>"$1/postgresql.conf"
	start_postgres "$1"
	as_postgres pgbench -qi postgres
}

# pgbench_for SECONDS
pgbench_for()
{
	as_postgres pgbench -nc 4 -T "$1" postgres | grep -E 'actually processed: [1-9]'
}

# postgres_is_whole DIRECTORY: no money was lost, and no page is bad. It is then stopped.
postgres_is_whole()
{
	[[ $(as_postgres psql -Atc 'SELECT count(DISTINCT total) FROM (
		SELECT sum(abalance) total FROM pgbench_accounts UNION ALL
		SELECT sum(bbalance) FROM pgbench_branches UNION ALL
		SELECT sum(tbalance) FROM pgbench_tellers UNION ALL
		SELECT coalesce(sum(delta), 0) FROM pgbench_history) totals') == 1 ]]
	as_postgres pg_amcheck --install-missing --heapallindexed -r 'pgbench_*' postgres
	as_postgres pg_ctl -sD "$1" stop
	as_postgres pg_checksums -D "$1"
}
