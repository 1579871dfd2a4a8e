# SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
# shellcheck shell=bash disable=SC2016 # perl and inner shells expand their own
# One guest, with two mounts of p9rdmad as the helper makes them. A write goes where
# its caller meant, and ordinary programs get what a local disk gives them.
# runs-on: stock/mlx5
# soak-on: debug/siw

. tests/guest/resume.sh

one=/run/one two=/run/two
modprobe p9rdma
add_users
start_service
helper_mount $one
helper_mount $two

appenders_lose_no_line()
{
	local name number writers=()

	for name in a b c d; do
		for number in {1..25}; do echo "$name$number"; done >>$one/log &
		writers+=($!)
	done
	wait "${writers[@]}"
	check "$(sort -u "$export_dir/log" | grep -cx '[a-d][0-9]*') == 100"
}

an_append_beside_a_plain_descriptor_overwrites_nothing()
{
	: >$one/records
	perl -e 'open PLAIN, "+<", $ARGV[0] and open A, "+>>", $ARGV[0] and
		open B, ">>", $ARGV[1] or die;
		syswrite A, "a$_\n" and syswrite B, "b$_\n" or die for 1..20' {$one,$two}/records
	check "$(sort -u "$export_dir/records" | grep -cx '[ab][0-9]*') == 40"
}

# store FILE: changes a mapped byte, beside a descriptor that appends. It waits for
# a line on its standard input first.
store()
{
	perl -e 'open PLAIN, "+<", $ARGV[0] and open APPENDS, "+>>", $ARGV[0] or die;
		$page = syscall 9, 0, 4096, 3, 1, fileno PLAIN, 0;
		$page != -1 or die "mmap: $!\n";
		$| = 1; print "mapped ", unpack("H2", unpack "P1", pack "Q", $page), "\n";
		syscall(0, 0, $page, 1) == 1 and !syscall 26, $page, 4096, 4 or die "$!\n"' "$1"
}

a_mapped_page_is_refused_or_stays_in_place()
{
	local mode

	head -c 4096 /dev/zero >$one/mapped
	fails 'mmap: Invalid argument' store $one/mapped
	for mode in cache=mmap $(lasting '' 'cache=mmap,directio cache=loose'); do
		helper_mount /mnt "$mode"
		coproc store /mnt/mapped
		storer=$!
		read -r -u "${COPROC[0]}"
		crash
		echo "${mode: -1}" >&"${COPROC[1]}"
		wait $storer
		umount /mnt
		check "$(stat -c %s "$export_dir/mapped") == 4096"
		[[ $(head -c 1 "$export_dir/mapped") == "${mode: -1}" ]]
	done
}

a_name_in_use_leads_to_the_file_that_has_it_now()
{
	local mount

	helper_mount /mnt cache=mmap
	for mount in $one /mnt; do
		echo old >"$mount/held"
		exec 5<"$mount/held"
		echo new >$two/fresh
		mv $two/{fresh,held}
		echo more >>"$mount/held"
		[[ $(xargs <"$export_dir/held") == 'new more' && $(cat /dev/fd/5) == old ]]

		exec 5<"$mount/held"
		mv $two/held{,.1}
		echo next >>"$mount/held"
		[[ $(xargs <"$export_dir/held.1") == 'new more' && $(<"$export_dir/held") == next ]]

		exec 5<"$mount/held"
		mv $two/held{.1,}
		[[ $(xargs <"$mount/held") == 'new more' ]]

		# Its own rename leaves the name right.
		exec 5<"$mount/held"
		mv "$mount"/held{,.2}
		echo last >>"$mount/held.2"
		[[ $(readlink /dev/fd/5) == "$mount/held.2" ]]
		exec 5<&-
	done
	umount /mnt
}

times_are_kept_whole()
{
	local time

	mount_ours '' /mnt
	for time in 5.123456789 -86400.500000000; do
		touch -d "@$time" /mnt $one/log
		[[ $(stat -c %.9Y "$export_dir"{,/log} $two/log | uniq) == "$time" ]]
	done
	umount /mnt
}

what_is_inherited_works_below_a_closed_directory()
{
	mkdir -m 700 $one/closed $one/closed/open
	chmod 777 $one/closed/open
	echo x | as 3001 cat >$one/closed/out
	[[ $(<"$export_dir/closed/out") == x ]]
	(cd $one/closed/open && as 3001 touch mine)
	fails 'Permission denied' as 3001 ls $one/closed/open
	chmod 750 $one/closed
	echo y | as 3001 cat >$one/closed/out
	[[ $(<"$export_dir/closed/out") == y ]]
}

# It counts the entries, seeking to each, and stops as the C library would at an
# offset that is too large.
a_32_bit_program_lists_a_directory()
{
	if [[ ! -e /proc/sys/abi/vsyscall32 ]]; then
		skip 'this kernel runs no 32-bit program'
		return
	fi
	gcc -m32 -nostdlib -static -x assembler -o /tmp/count - <<-'EOT'
		.globl _start
		_start:	mov 8(%esp), %esi; sub $512, %esp; xor %edi, %edi; xor %ebp, %ebp
		next:	mov $5, %eax; mov %esi, %ebx; xor %ecx, %ecx; int $0x80 # open
			mov %eax, %ebx; mov $19, %eax; mov %ebp, %ecx; xor %edx, %edx
			int $0x80 # lseek
			mov $220, %eax; mov %esp, %ecx; mov $512, %edx; int $0x80 # getdents64
			test %eax, %eax; jle end
			mov $6, %eax; int $0x80 # close
			mov 8(%esp), %ebp; test %ebp, %ebp; js end; cmpl $0, 12(%esp); jne end
			inc %edi; jmp next
		end:	mov %edi, %ebx; mov $1, %eax; int $0x80 # exit
	EOT
	mkdir "$export_dir/listed"
	touch "$export_dir"/listed/{1..40}
	fails 42 /tmp/count $one/listed
}

a_new_directory_keeps_its_set_group_id_bit()
{
	install -d -m 2770 -g 3100 "$export_dir/project"
	setfacl -m u:3003:rwx,d:u:3003:rwx "$export_dir/project"
	as 3003 mkdir "$export_dir/project/local" $one/project/served
	[[ $(stat -c %a:%g "$export_dir"/project/* | uniq) == 2770:3100 ]]
}

run_each appenders_lose_no_line an_append_beside_a_plain_descriptor_overwrites_nothing \
	a_name_in_use_leads_to_the_file_that_has_it_now times_are_kept_whole \
	what_is_inherited_works_below_a_closed_directory a_32_bit_program_lists_a_directory \
	a_new_directory_keeps_its_set_group_id_bit a_mapped_page_is_refused_or_stays_in_place
umount $one $two
stop_service
