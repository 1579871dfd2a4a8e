# SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
# shellcheck shell=bash disable=SC2154 # the caller sets work
# Sourced, in a mount namespace of its own: Debian's DKMS, with no kernel or module.

mkdir -p "$work/etc"
cp -a /etc/dkms "$work/etc"
cp /etc/kernel/postinst.d/dkms "$work/hook"
mount --bind "$work/etc/dkms" /etc/dkms
for dir in /etc/kernel /usr/src /var/lib/dkms; do
	mount -t tmpfs none $dir
done
# A container has no such directory to mount on.
if [[ ! -d /lib/modules ]]; then
	mkdir -p "$work/lib/modules"
	mount -t overlay -o "lowerdir=$work/lib:/lib/" none /lib/
fi
mount -t tmpfs none /lib/modules
install -D "$work/hook" /etc/kernel/postinst.d/dkms

# install_kernel RELEASE: runs the hooks, as its package would.
install_kernel()
{
	DPKG_MAINTSCRIPT_PACKAGE=linux-image-$1 run-parts --exit-on-error --arg="$1" \
		/etc/kernel/postinst.d 2>&1 | tee "$work/said"
}
