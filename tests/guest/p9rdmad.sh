# SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
# shellcheck shell=bash
# Sourced in a guest: users, disks and exports for p9rdmad's scenarios.

. tests/guest/9p.sh

exports=/tmp/exports

# Users 3001 and 3002 are in group 3100, and 3003 is not.
add_users()
{
	grep -q :3001: /etc/passwd && return
	for id in 3001 3002 3003; do
		echo "user$id:x:$id:$id::/tmp:/bin/sh" >>/etc/passwd
		echo "user$id:x:$id:" >>/etc/group
	done
	echo 'project:x:3100:user3001,user3002' >>/etc/group
}

# as UID COMMAND...
as()
{
	setpriv --reuid "$1" --regid "$1" --init-groups "${@:2}"
}

# new_disk TYPE SIZE DIRECTORY [MKFS-OPTION...]: it is mounted with $disk_options.
new_disk()
{
	local image

	image=$(mktemp)
	truncate -s "$2" "$image"
	"mkfs.$1" -q "${@:4}" "$image" >/dev/null
	mkdir -p "$3"
	modprobe loop
	mount -o "loop,${disk_options:-}" "$image" "$3"
	rm "$image"
	chmod 1777 "$3"
}

# helper_mount DIRECTORY [OPTIONS [PATH]]
helper_mount()
{
	mkdir -p "$1"
	mount -t p9rdma ${2:+-o "$2"} "$server:${3:-$export_dir}" "$1"
}

# acls_in DIRECTORY: each file's, in the order of their names.
acls_in()
{
	(cd "$1" && find . ! -type l -print0 | sort -z | xargs -0 getfacl --numeric)
}

# agrees_with_disk SEED COUNT ONE TWO [OPTION]: random operations on those mounts do.
agrees_with_disk()
{
	mkdir -m 777 "$export_dir"/{local,served}"$1"
	differential "${@:5}" "$1" "$2" "$export_dir/local$1" {"$3","$4"}"/served$1"
	acls_in "$export_dir/local$1" >"/tmp/local$1"
	acls_in "$export_dir/served$1" >"/tmp/served$1"
	diff "/tmp/local$1" "/tmp/served$1"
}

# reload PATTERN LINE...: with those exports. Waits until the log ends with that.
reload()
{
	printf '%s\n' "${@:2}" >"$exports"
	echo >>/tmp/p9rdmad.log
	kill -HUP "$daemon"
	# shellcheck disable=SC2016 # for the inner shell
	eventually 20 sh -c 'tac /tmp/p9rdmad.log | sed "/^$/q" | grep "$1"' - "$1"
}

# add_one DATABASE JOURNAL-MODE: ten times, each in a transaction.
add_one()
{
	{
		echo .timeout 300000
		echo "PRAGMA journal_mode = $2;"
		yes 'BEGIN IMMEDIATE; UPDATE t SET n = (SELECT n FROM t) + 1; COMMIT;' |
			head -n 10 || true
	} | sqlite3 -bail "$1"
}

# counts_right ONE TWO [JOURNAL-MODE]: SQLite loses no update between those mounts.
counts_right()
{
	sqlite3 "$1/db" 'CREATE TABLE t (n); INSERT INTO t VALUES (0)'
	add_one "$1/db" "${3:-DELETE}" &
	add_one "$2/db" "${3:-DELETE}"
	wait $!
	[[ $(sqlite3 "$export_dir/db" 'SELECT n FROM t; PRAGMA integrity_check' | xargs) == '20 ok' ]]
}

# borrow FILE...: they are as they were once the scenario has ended.
borrow()
{
	local file

	for file; do
		[[ ! -e $file ]] || cp -a "$file" "/tmp/${file//\//_}"
	done
	# shellcheck disable=SC2064 # for these files
	trap "give_back $*" EXIT
}

give_back()
{
	local file

	cat /tmp/p9rdmad.log
	for file; do
		rm -rf "$file"
		[[ ! -e /tmp/${file//\//_} ]] || mv "/tmp/${file//\//_}" "$file"
	done
}

# serve_lines LINE...: with those exports.
serve_lines()
{
	printf '%s\n' "$@" >"$exports"
	serve_9p --exports-file "$exports"
}

# said PATTERN: p9rdmad has logged that, or soon does.
said()
{
	eventually 20 grep -E "$1" /tmp/p9rdmad.log
}
