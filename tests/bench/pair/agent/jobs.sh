# SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
# shellcheck shell=bash disable=SC2154 # the variables are the agent's
# Sourced by the agent: whole jobs. Each machine makes the same inputs in its own
# $export_dir, where the client learns what a job should yield.
#
# A job runs at the top of the export. It writes only in scratch/, or to its output.

job_untar()
{
	tar -xf "$export_dir/$1.tar" -C scratch
}

job_copy()
{
	cp -a "$1/source" scratch
}

job_remove()
{
	rm -r scratch/source
}

job_list()
{
	ls -lRn --time-style=+%s "$1/source"
}

job_clone()
{
	git clone -q "file://$export_dir/$1" scratch/clone
}

job_status()
{
	git -C "$1" --no-optional-locks status --porcelain
}

job_import()
{
	python3 -BESs "$1/compiled/main.py"
}

# job_write FILE BYTES-AT-A-TIME
job_write()
{
	dd "if=$export_dir/$1" of=scratch/data "bs=$2" status=none
}

job_read()
{
	dd "if=$1" "bs=$2" status=none
}

# So that both machines make the same commit, and print alike.
prepare_for_jobs()
{
	export LC_ALL=C GIT_CONFIG_GLOBAL=/dev/null GIT_CONFIG_NOSYSTEM=1 \
		GIT_{AUTHOR,COMMITTER}_{NAME=bench,EMAIL=bench@example.org,DATE='1000000000 +0000'}
	umask 022
	make_export
	at_end unmount_kind
}

# make_tree NAME MODULES: NAME.tar, and a checkout with one file that git does not
# know and one that has changed. Its copy for Python has the bytecode too.
make_tree()
{
	local tree=$export_dir/$1

	[[ ! -d $tree ]] || return 0
	python3 -B tests/bench/pair/tree.py "$tree/source" "$2"
	tar -cf "$tree.tar" -C "$tree" --sort=name source
	cp -a "$tree/source" "$tree/compiled"
	python3 -m compileall -q "$tree/compiled"
	echo /compiled >"$tree/.gitignore"
	git -C "$tree" init -q --initial-branch=main --template=
	# A mount has other device and inode numbers, so git would read every file.
	git -C "$tree" config core.checkStat minimal
	git -C "$tree" add .
	git -C "$tree" commit -qm tree
	git -C "$tree" repack -adq
	echo '# changed' >>"$tree/.gitignore"
	touch "$tree/unknown"
}

# make_data NAME MIB
make_data()
{
	[[ -e $export_dir/$1 ]] || python3 -c 'import random, sys
chance = random.Random(1)
for _ in range(int(sys.argv[1])):
	sys.stdout.buffer.write(chance.randbytes(1 << 20))' "$2" >"$export_dir/$1"
}

# clear_scratch JOB INPUT
clear_scratch()
{
	rm -rf "$export_dir/scratch"
	mkdir "$export_dir/scratch"
	[[ $1 != remove ]] || cp -a "$export_dir/$2/source" "$export_dir/scratch"
	sync -f "$export_dir"
}

# mount_kind TYPE OPTIONS EXPORT
mount_kind()
{
	mkdir -p "$work/kind"
	if [[ $1 == 9p ]]; then
		mount -t 9p -o "$2" "$server" "$work/kind"
	else
		mount -t "$1" -o "$2" "$server:$3" "$work/kind"
	fi
}

unmount_kind()
{
	! mountpoint -q "$work/kind" || eventually 20 umount -f "$work/kind"
}

# run_job export|kind JOB ARGUMENT...: until what it wrote is with the server.
run_job()
{
	cd "$work/$1" || return
	"job_$2" "${@:3}" >"$work/output" </dev/null
	sync -f .
	cd "$OLDPWD" || return
}

# The same between cues. Prints how many microseconds it took.
measure_job()
{
	local began ended

	rm -f "$work/output"
	echo '@start 0'
	read -r
	began=$EPOCHREALTIME
	run_job "$@"
	ended=$EPOCHREALTIME
	echo '@stop 1'
	read -r
	echo $((${ended/./} - ${began/./}))
}

# A file's blocks and a directory's size are each file system's own affair.
sum_of_output()
{
	sed -E '/^total [0-9]*$/d; /^[-dl][-rwx]{9} /{ s/ +/ /g; s/^(d([^ ]+ ){4})[0-9]+/\1/ }' \
		"$work/output" | sha256sum
}

# Each name, type, mode, link and content, and the times that were preserved.
sum_of_scratch()
{
	(
		cd "$export_dir/scratch" || exit
		find . -name .git -prune -o -printf '%p %y %m %l' \
			-type f ! -newermt @1000000001 -printf ' %Ts\n' -o -printf '\n' | sort
		find . -name .git -prune -o -type f -exec sha256sum {} + | sort
		if [[ -d clone ]]; then
			git -C clone fsck --no-progress >&2
			git -C clone rev-parse HEAD
		fi
	) | sha256sum
}
