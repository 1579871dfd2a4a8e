#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
# Usage: run.sh [BOOT]
# Builds the packages, and takes a Debian server through the boots in boots.sh.
# Each boot's disk is kept, so that a later run can start at any BOOT.

. "$(dirname "$0")/../../scripts/guest/common.sh"
. "$top/scripts/guest/qemu.sh"
. "$top/tests/report.sh"
cd "$top"

boots=(install serve unsigned missing clone)
first=${1:-install}
limit_s=${LIMIT_S:-3600}
run=$top/build/package

[[ " ${boots[*]} " == *" $first "* ]] || die "the boots are: ${boots[*]}"

build_packages()
{
	local before

	before=$(git status --short --ignored ':!build')
	logged "$run/deb.log" make deb
	[[ $(git status --short --ignored ':!build') == "$before" ]] ||
		die "make deb changed the checkout"
	lintian --allow-root --fail-on error,warning build/deb/*.changes
}

# What an administrator would copy there, and the test's own scripts.
pack()
{
	local stage=$run/stage

	rm -rf "$stage"
	mkdir "$stage"
	cp build/deb/{rdmaxx-dkms,rdmaxx-tools,librpma0-rdmaxx}_*.deb "$stage"
	git clone --quiet --bare --depth=1 "file://$top" "$stage/rdmaxx.git"
	cp --parents tests/package/boots.sh tests/guest/{alarms,checks}.sh \
		scripts/guest/nfs.sh "$stage"
	echo "cd /root && . tests/package/boots.sh $1" >"$stage/job"
	tar -cf "$run/payload.tar" -C "$stage" .
}

# boot NAME DISK FORMAT: on a new layer over that disk.
boot()
{
	local accel=(-accel tcg -cpu "qemu64,-cx16") start=$SECONDS # as in tests/boot.sh
	local options=(root=/dev/vda rw console=ttyS0 no_timer_check panic=-1
		oops=panic panic_on_warn=1 systemd.show_status=0
		systemd.default_timeout_start_sec=900)

	! kvm_works || accel=(-accel kvm -cpu host)
	# As under Secure Boot, before DKMS's key is enrolled.
	[[ $1 != unsigned ]] || options+=(module.sig_enforce=1)
	pack "$1"
	qemu-img create -q -f qcow2 -b "$2" -F "$3" "$run/$1.qcow2"
	timeout --foreground "$limit_s" qemu-system-x86_64 -machine q35 -nodefaults \
		-display none -no-reboot "${accel[@]}" -smp 1 -m 2G \
		-kernel "$machine/kernel" -initrd "$machine/initrd" \
		-append "${options[*]}" -serial "file:$run/$1.log" \
		-drive "file=$run/$1.qcow2,if=virtio,cache=unsafe" \
		-drive "file=$run/payload.tar,format=raw,if=virtio,readonly=on" \
		</dev/null || true

	if ! grep -aq "^Boot $1 passed" "$run/$1.log" ||
		! grep -aq 'reboot: Power down' "$run/$1.log"; then
		tail -n 80 "$run/$1.log" | c++filt
		report FAILED "package: $1" "see $run/$1.log"
		exit
	fi
	report ok "package: $1" "$((SECONDS - start)) s"
}

mkdir -p "$run"
machine=$(tests/package/machine.sh)
if [[ $first == install ]]; then
	build_packages
	report ok "package: make deb, and lintian"
	report skipped "package: 9P's zero copy" "Linux 6.1 has none"
fi
disk=("$machine/disk" raw)
for name in "${boots[@]}"; do
	[[ $name != "$first" ]] || started=yes
	[[ -z ${started:-} ]] || boot "$name" "${disk[@]}"
	disk=("$run/$name.qcow2" qcow2)
done
