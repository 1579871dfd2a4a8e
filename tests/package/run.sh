#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
# Usage: run.sh [BOOT]
# Builds the packages, and takes a Debian server through the boots in boots.sh.
# Each boot's disk is kept, so that a later run can start at any BOOT.

. "$(dirname "$0")/../../scripts/guest/common.sh"
. "$top/scripts/guest/qemu.sh"
. "$top/tests/report.sh"
cd "$top"

boots=(install serve unsigned missing clone secure)
first=${1:-install}
limit_s=${LIMIT_S:-3600}
run=$top/build/package
ovmf=/usr/share/OVMF/OVMF_
site_key=/usr/share/ovmf/PkKek-1-snakeoil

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

# In a copy, as kbuild writes beside the sources. The firmware has this key in its db.
build_prebuilt()
{
	local make=(make -C "$run/tree" -j"$(nproc)" KDIR="$machine/build" CC=gcc-12
		RDMAXX_MODEL=m)

	mkdir -p "$run/tree"
	git ls-files -z | xargs -0 cp -p --parents -t "$run/tree"
	rm -rf "$run"/{unsigned,signed,hfi1} "$run/tree/build"
	logged "$run/unsigned.log" "${make[@]}" prebuilt-deb
	mv "$run/tree/build/prebuilt" "$run/unsigned"
	openssl pkey -in $site_key.key -passin pass:snakeoil -out "$run/site.key"
	openssl x509 -in $site_key.pem -outform der -out "$run/site.der"
	logged "$run/signed.log" "${make[@]}" prebuilt-deb SIGN_KEY="$run/site.key" \
		SIGN_CERT="$run/site.der"
	KBUILD_SIGN_PIN=snakeoil logged "$run/signed.log" "${make[@]}" prebuilt-rpm \
		SIGN_KEY=$site_key.key SIGN_CERT=$site_key.pem
	mv "$run/tree/build/prebuilt" "$run/signed"
	install -D -t "$run/hfi1" "$run"/tree/hfi1_exp_rcv/*.ko build/deb/rdmaxx-hfi1-dkms_*.deb
	cp "$run"/tree/tests/hfi1/driver/*.ko "$run/hfi1/hfi1.ko"
	sbsign --key "$run/site.key" --cert $site_key.pem --output "$run/kernel" \
		"$machine/kernel"
}

# The guest compiles the Debian package's sources, so the RPM's must be the same.
build_rpms()
{
	logged "$run/rpm.log" make rpm
	rpmlint --strict --rpmlintrc rpm/rdmaxx.rpmlintrc build/rpm/*.rpm "$run"/signed/*.rpm
	rm -rf "$run"/from-{deb,rpm}
	mkdir "$run/from-rpm"
	for name in rdmaxx{,-hfi1}-dkms; do
		dpkg-deb -x build/deb/"$name"_*.deb "$run/from-deb"
		rpm2cpio build/rpm/"$name"-*.rpm | cpio --quiet -id -D "$run/from-rpm"
	done
	diff -r "$run"/from-{deb,rpm}/usr/src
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
		scripts/guest/{card,nfs}.sh "$stage"
	[[ $1 != secure ]] || cp -r build/rpm "$run"/{signed,unsigned,hfi1,site.*} "$stage"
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
	local kernel=$machine/kernel firmware=()

	! kvm_works || accel=(-accel kvm -cpu host)
	# As under Secure Boot, before DKMS's key is enrolled.
	[[ $1 != unsigned ]] || options+=(module.sig_enforce=1)
	if [[ $1 == secure ]]; then
		kernel=$run/kernel
		firmware=(-machine smm=on
			-drive "if=pflash,format=raw,readonly=on,file=${ovmf}CODE_4M.snakeoil.fd"
			-drive "if=pflash,format=raw,snapshot=on,file=${ovmf}VARS_4M.snakeoil.fd")
	fi
	pack "$1"
	qemu-img create -q -f qcow2 -b "$2" -F "$3" "$run/$1.qcow2"
	timeout --foreground "$limit_s" qemu-system-x86_64 -machine q35 -nodefaults \
		-display none -no-reboot "${accel[@]}" -smp 1 -m 2G \
		"${firmware[@]}" -kernel "$kernel" -initrd "$machine/initrd" \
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
	scripts/guest/modules.sh stock
	build_packages
	report ok "package: make deb, and lintian"
	build_prebuilt
	build_rpms
	report ok "package: make rpm, the prebuilt ones, and rpmlint"
	step "package: hfi1 by DKMS, or the stock driver" \
		unshare --map-root-user --mount bash -x tests/package/hfi1-dkms.sh
	report skipped "package: 9P's zero copy" "Linux 6.1 has none"
fi
disk=("$machine/disk" raw)
for name in "${boots[@]}"; do
	[[ $name != "$first" ]] || started=yes
	[[ $name != secure ]] || disk=("$machine/disk" raw)
	[[ -z ${started:-} ]] || boot "$name" "${disk[@]}"
	disk=("$run/$name.qcow2" qcow2)
done
