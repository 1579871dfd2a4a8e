# SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
# shellcheck shell=bash
# 9p-faults on our own file system, with three more loads: PostgreSQL under pgbench,
# SQLite with a write-ahead log, and a compile.
# soak-pair-on: stock/mlx5 debug/mlx5
# limit: 4000

own_fs=yes
. tests/guest/postgres.sh
. tests/scenarios/9p-faults.sh

more_loads=(bench wal compile)

# A server that a failure has ended is started again, and must recover. A round has no
# set time, as all of that could pass in one outage.
bench()
{
	is_postgres_up || start_postgres "$one/postgres" || return
	as_postgres pgbench -nc 4 -t 5 postgres | grep "actually processed: 20/20"
}

wal()
{
	add $one/wal
}

compile()
{
	echo "int main(void) { return $(($1 % 100)); }" >$two/main.c &&
		make -sBC $two main || return
	$one/main && [[ $1 == *00 ]] || (($? == $1 % 100)) || touch /tmp/rounds/corrupt
}

prepare_more()
{
	touch /tmp/rounds/{bench,wal,compile}.failed
	mkdir $one/wal
	sqlite3 $one/wal/db 'PRAGMA journal_mode = WAL; CREATE TABLE t (n); INSERT INTO t VALUES (0)'
	make_postgres "$one/postgres"
}

check_more()
{
	check "$(rounds bench.done) > 2 && $(rounds wal.done) > 9 && $(rounds compile.done) > 2"
	[[ $(sqlite3 $two/wal/db 'PRAGMA integrity_check') == ok ]]
	added=$(($(sqlite3 $two/wal/db 'SELECT n FROM t') - $(rounds wal.done)))
	check "$added >= 0 && $added <= $(rounds wal.failed)"
	is_postgres_up || start_postgres "$one/postgres"
	postgres_is_whole "$one/postgres"
}
