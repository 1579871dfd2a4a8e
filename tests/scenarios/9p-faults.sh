# SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
# shellcheck shell=bash
# Two guests. git, SQLite on two mounts, a logger and fio run through 50 faults.
# A call may fail only if p9rdmad has logged that a crash cut a change short.
#
#   client 192.0.2.2 --- 192.0.2.1 p9rdmad
#
# soak-pair-on: stock/mlx5 debug/siw debug/mlx5
# limit: 3000

. tests/guest/resume.sh

RANDOM=1
one=/run/one two=/run/two
more_loads=() # for a scenario that adds to this one

# Each fault waits until the client has done something since the last.
as_server()
{
	local faults=(restart restart crash crash reboot reset_device 'lose_link 12')
	local round fault size

	start_service
	eventually 1200 has_grown 0 # the client may have a database to make first
	for round in {1..50}; do
		size=$(stat -c %s "$export_dir/log" 2>/dev/null || echo 0)
		eventually 300 has_grown "$size"
		sleep "$((RANDOM % 3)).$((RANDOM % 10))"
		fault=${faults[RANDOM % ${#faults[@]}]}
		((round != 25)) || fault='lose_link 120'
		if ((round % 10 == 3)); then
			touch "$export_dir/reset"
			eventually 300 fails 1 test -e "$export_dir/reset"
		else
			$fault
		fi
	done
	touch "$export_dir/enough"
	eventually 600 test -e "$export_dir/finished"
	sleep 3
	stop_service
}

has_grown()
{
	[[ -e $export_dir/log ]] && (($(stat -c %s "$export_dir/log") > $1 + 10))
}

# keep_doing FUNCTION ARGUMENT...: notes each round's number, as done or failed.
keep_doing()
{
	local round=0 outcome
	set +x

	until [[ -e /tmp/enough ]]; do
		outcome='done'
		"$@" $((++round)) || outcome=failed
		echo $round >>"/tmp/rounds/$1.$outcome"
	done
}

# A repository that a failure has left locked or half made is set aside.
commit()
{
	local git=(git -c user.name=test -c user.email=test@example.org -c gc.auto=0
		-c init.defaultBranch=main -C "$one/git")

	{ [[ -d $one/git ]] || { mkdir $one/git && "${git[@]}" init -q; }; } &&
		echo "$1" >"$one/git/$(($1 % 5))" && "${git[@]}" add . &&
		"${git[@]}" commit -qm "$1" && return
	mv $one/git "$one/git.$1"
	return 1
}

add()
{
	sqlite3 -bail -cmd '.timeout 900000' "$1/db" \
		'BEGIN IMMEDIATE; UPDATE t SET n = (SELECT n FROM t) + 1; COMMIT;'
}

log()
{
	sleep 0.1
	echo "$1" >&5
}

verify()
{
	verify_io --directory=$one --rw=randwrite --bsrange=512-300k --size=2m 2>/tmp/fio.err &&
		return
	cat /tmp/fio.err
	! grep -q 'verify' /tmp/fio.err || touch /tmp/rounds/corrupt
	return 1
}

rounds()
{
	wc -l <"/tmp/rounds/$1"
}

as_client()
{
	local load pid loads=()

	modprobe p9rdma
	eventually 200 mount_ours '' $one
	mount_ours '' $two
	rm -rf /tmp/{rounds,enough}
	mkdir /tmp/rounds
	touch /tmp/rounds/{commit,add,log,verify}.failed
	sqlite3 $one/db 'CREATE TABLE t (n); INSERT INTO t VALUES (0)'
	exec 5>>$one/log
	declare -F prepare_more >/dev/null && prepare_more
	for load in commit "add $one" "add $two" log verify "${more_loads[@]}"; do
		# shellcheck disable=SC2086 # it has an argument
		keep_doing $load &
		loads+=($!)
	done
	set +x
	until [[ -e $two/enough ]]; do
		[[ ! -e $two/reset ]] || { reset_device; rm $two/reset || rm -f $two/reset; }
		sleep 1
	done
	set -x
	touch /tmp/enough
	for pid in "${loads[@]}"; do
		wait "$pid"
	done
	exec 5>&-
	wc -l /tmp/rounds/*
	grep . "$counters"/{reconnects,fids_restored,locks_reclaimed}

	check "$(cat /tmp/rounds/*.failed | wc -l) <= $(grep -c 'cut short' $two/p9rdmad.log)"
	check "$(counter connections_lost) == 0 && $(counter reconnects) >= 2 * 35"
	check "$(counter reconnects) <= 2 * 65"
	fails 1 test -e /tmp/rounds/corrupt
	check "$(rounds commit.done) > 2 && $(rounds verify.done) > 2 && $(rounds add.done) > 9"
	[[ ! -d $two/git ]] || git -C $two/git fsck --strict
	[[ $(sqlite3 $two/db 'PRAGMA integrity_check') == ok ]]
	added=$(($(sqlite3 $two/db 'SELECT n FROM t') - $(rounds add.done)))
	check "$added >= 0 && $added <= $(rounds add.failed)"
	sort -cnu $two/log
	grep -vxFf /tmp/rounds/log.failed $two/log | cmp - /tmp/rounds/log.done
	declare -F check_more >/dev/null && check_more
	touch $two/finished
	umount $one $two
}
