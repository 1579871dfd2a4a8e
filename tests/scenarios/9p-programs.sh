# SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
# shellcheck shell=bash
# One guest, with two mounts of p9rdmad. Everyday programs, on our file system and in
# each cache mode of the kernel's client.
# runs-on: stock/mlx5
# soak-on: stock/mlx5
# limit: 1500

. tests/guest/p9rdmad.sh

one=/run/one two=/run/two
modprobe p9rdma
serve_export

mkdir -p /tmp/project/src
(
	cd /tmp/project || exit
	echo 'int answer(void) { return 42; }' >src/answer.c
	echo 'int answer(void); int main(void) { return answer(); }' >src/main.c
	echo 'src/main: src/main.o src/answer.o' >Makefile
	ln -sf src/main.c link
	ln -f Makefile hard-link
	tar -cf /tmp/project.tar .
)

git()
{
	command git -c user.name=test -c user.email=test@example.org \
		-c init.defaultBranch=main "$@"
}

modes=('' v9fs)
[[ ! ${soak:-} ]] || modes+=('v9fs,cache='{mmap,'mmap,directio',loose,fscache})
[[ ! ${soak:-} || $(uname -r) == 6.1.* ]] || modes+=('v9fs,cache=readahead')
for mode in "${modes[@]}"; do
	helper_mount $one "$mode"
	helper_mount $two "$mode"
	mkdir $one/project
	tar -xpf /tmp/project.tar -C $one/project
	tar -df /tmp/project.tar -C $one/project
	git -C $one/project init -q
	git -C $one/project add .
	git -C $one/project commit -qm first
	[[ ! ${soak:-} ]] || git -C $one/project gc -q
	# There, close() leaves data in the cache.
	[[ $mode != *cache=@(loose|fscache) || $(uname -r) != 6.1.* ]] || sync -f $one
	git clone -q $two/project $two/clone
	make -sC $two/clone
	fails 42 $two/clone/src/main
	# A client that caches names would take the other's old journal for a new one.
	journal=DELETE
	[[ $mode != *cache=@(loose|fscache) ]] || journal=MEMORY
	counts_right $one $two $journal
	verify_io --directory=$one --rw=randwrite --bsrange=512-300k --size=2m
	umount $one $two
	git -C "$export_dir/clone" fsck --strict
	fails 42 "$export_dir/clone/src/main"
	rm -r "${export_dir:?}"/*
done
stop_9p
