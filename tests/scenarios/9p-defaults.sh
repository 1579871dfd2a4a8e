# SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
# shellcheck shell=bash disable=SC2016 # perl expands its own
# One guest, with the kernel's client as the helper sets it up. A mapped page is stored
# in its place after a crash, and a 32-bit program can list a directory.
# runs-on: stock/mlx5
# soak-on: debug/siw

. tests/guest/resume.sh

modprobe p9rdma
start_service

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

a_mapped_page_stays_in_place()
{
	local mode

	head -c 4096 /dev/zero >"$export_dir/mapped"
	for mode in cache=mmap $(lasting '' 'cache=mmap,directio cache=loose'); do
		helper_mount /mnt "v9fs,$mode"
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
	for client in v9fs ''; do
		helper_mount /run/one "$client"
		fails 42 /tmp/count /run/one/listed
		umount /run/one
	done
}

run_each a_32_bit_program_lists_a_directory a_mapped_page_stays_in_place
stop_service
