# SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
# shellcheck shell=bash
# Sourced: boots a guest. Its disk is thrown away, and it has no way to the
# host's network.

. "$(dirname "${BASH_SOURCE[0]}")/common.sh"

# pack_payload KERNEL ITS-DIRECTORY FILE JOB [MODULE...]: the guest's second disk,
# unpacked over its root. Holds the kernel's modules, and /rdmaxx with all that
# we built, or what is left of it by the caller's trim_payload DIRECTORY.
pack_payload()
{
	local name=$1 kernel=$2 payload=$3 stage built programs=$top/build

	[[ $name != arm64* ]] || programs+=/arm64/build
	stage=$(mktemp -d "$payload.XXXXXX")
	mkdir -p "$stage/rdmaxx/bin"
	(cd "$top" && cp -r --parents scripts/guest tests/{bench,guest,scenarios} \
		kunit/*_test.cpp "$stage/rdmaxx")
	echo "$4" >"$stage/rdmaxx/job"
	cp "$top"/*/*.conf "${@:5}" "$stage/rdmaxx"
	find "$top/build/$name" -name '*.ko' -exec cp -t "$stage/rdmaxx" {} +
	for built in "$programs"/{bin,peer}; do
		[[ ! -d $built ]] || find "$built" -maxdepth 1 -type f -executable \
			-exec cp -t "$stage/rdmaxx/bin" {} +
	done
	[[ ! -d $programs/lib ]] || cp -a "$programs/lib" "$stage/rdmaxx"
	! declare -F trim_payload >/dev/null || trim_payload "$stage/rdmaxx"
	cp "$kernel/modules.tar" "$payload"
	tar -rf "$payload" -C "$stage" rdmaxx
	rm -r "$stage"
}

# Some virtual machines offer a /dev/kvm that has no hardware behind it, and
# cannot run a stock kernel.
kvm_works()
{
	[[ ${RDMAXX_KVM:-1} != 0 && -w /dev/kvm ]] &&
		grep -qwE 'vmx|svm' /proc/cpuinfo
}

# For prepare_guest. A guest that is alone has no use for virtio-net.
add_network_card()
{
	local card=$nic,addr=0x10,romfile=,mac=52:54:00:00:00:01 listens=on

	[[ ${link_role:-} != client ]] || card=${card%1}2 listens=off
	if [[ ${link_role:-} == @(server|client) ]]; then
		devices+=(-device "$card,netdev=link" -netdev
			"stream,id=link,server=$listens,addr.type=unix,addr.path=${link_socket:?}")
	elif [[ $nic != virtio* ]]; then
		devices+=(-device "$card")
	fi
}

# target_of KERNEL/MACHINE[+[KERNEL/]MACHINE] ROLE: a pair's second is its client.
target_of()
{
	local machines=${1#*/}

	if [[ $2 != client ]]; then
		echo "${1%+*}"
	elif [[ $machines == */* ]]; then
		echo "${machines#*+}"
	else
		echo "${1%/*}/${machines#*+}"
	fi
}

# prepare_guest KERNEL[/MACHINE] DIRECTORY JOB: sets the array qemu to a command
# line, to which the caller adds serial ports. The first is the kernel's console;
# the second is standard input and output for JOB, a command in the guest.
#
# machines/MACHINE.sh, if there is one, builds what that machine needs for the
# kernel $name, and may change cpu, cpus, memory, options, devices, modules,
# launcher, nic and fabric. The guest finds the last in $FABRIC.
#
# With $link_role and $link_socket, the guest's network card is wired to another
# guest's. The "server" makes the socket, so it must start first.
prepare_guest()
{
	local name=${1%/*} machine=$top/scripts/guest/machines/${1#*/}.sh
	local kernel rootfs accel cpu=${tcg_cpu:-qemu64} devices=() modules=() launcher=()
	local system=(qemu-system-x86_64 -machine q35)
	local cpus=${RDMAXX_CPUS:-2} memory=${guest_memory:-2G} nic=virtio-net-pci fabric=${1#*/}
	# init.sh starts the other CPUs. A booting kernel patches much of its code,
	# and under emulation another CPU can then run a stale breakpoint. It patches
	# the scheduler too, if a busy host makes it doubt its TSC.
	local options=(root=/dev/vda rw console=ttyS0 no_timer_check maxcpus=1 tsc=nowatchdog
		rcupdate.rcu_expedited=1 panic=-1 oops=panic panic_on_warn=1 kasan.fault=panic
		"${kernel_options:-}")

	kernel=$(kernel_directory "$name")
	if [[ $name == arm64* ]]; then
		rootfs=$("$top/scripts/guest/arm64.sh" rootfs)
	else
		rootfs=$("$top/scripts/guest/rootfs.sh")
	fi
	# shellcheck source=/dev/null
	[[ ! -e $machine ]] || . "$machine"
	add_network_card
	options+=("FABRIC=$fabric")
	pack_payload "$name" "$kernel" "$2/payload.tar" "$3" "${modules[@]}"
	accel=(-accel "tcg,thread=${tcg_threads:-multi}" -cpu "$cpu")
	if [[ $name == arm64* ]]; then
		# This machine has one serial port of its own.
		system=(qemu-system-aarch64 -machine "virt,gic-version=3")
		accel=(-accel tcg -cpu cortex-a76)
		devices+=(-device "pci-serial,chardev=serial1")
		options=("${options[@]/ttyS0/ttyAMA0}" JOB_TTY=ttyS0)
	elif kvm_works; then
		accel=(-accel kvm -cpu host)
	fi

	qemu=("${launcher[@]}"
		"${system[@]}" -nodefaults -display none -no-reboot
		"${accel[@]}" -smp "$cpus" -m "$memory" "${devices[@]}"
		-kernel "$kernel/kernel" -append "${options[*]}"
		-drive "file=$rootfs/disk,format=raw,if=virtio,snapshot=on"
		-drive "file=$2/payload.tar,format=raw,if=virtio,readonly=on")
	[[ ! -e $kernel/initrd ]] || qemu+=(-initrd "$kernel/initrd")
}
