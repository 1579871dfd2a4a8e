# SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
# shellcheck shell=bash
# One guest, as server and client. Long symlinks, large ACLs and large xattrs
# make the Long Calls and Long Replies that file data does not.
# runs-on: stock/mlx5
# soak-on: debug/mlx5 debug/siw stock/mlx5-few-receives

. tests/guest/checks.sh

serve
for version in 3 4.0 4.1 4.2; do
	mount_nfs vers=$version
	rm -f /mnt/*
	# 4095 bytes, the most there can be.
	seq -s / 2000 | cut -c1-4095 >/tmp/target
	xargs -I{} -s 9000 ln -s {} /mnt/link </tmp/target

	touch /mnt/acl
	read=$(counter rdma_read_bytes)
	if [[ $version == 3 ]]; then
		# Over any transport, the kernel fails if this passes a page.
		seq -f 'user:%g:r--' 2001 2325 >/tmp/acl
		setfacl -M /tmp/acl /mnt/acl
	else
		seq -f 'A::%g:rtcy' 2001 2400 >/tmp/acl
		nfs4_setfacl -A /tmp/acl /mnt/acl
	fi
	check "$(counter rdma_read_bytes) - $read > 4000"

	remount_nfs vers=$version
	readlink /mnt/link | cmp /tmp/target
	if [[ $version == 3 ]]; then
		getfacl -nE /mnt/acl | grep '^user:[0-9]' | cmp /tmp/acl
	else
		nfs4_getfacl /mnt/acl | grep '^A::[0-9]' | cmp /tmp/acl
	fi
	umount /mnt
done

# Only 4.2 has xattrs.
mount_nfs vers=4.2
for size in 1 4093 65536; do
	head -c $size /dev/urandom >/tmp/value
	base64 -w0 /tmp/value | sed 's|^|# file: /mnt/acl\nuser.big=0s|' >/tmp/xattr
	setfattr --restore=/tmp/xattr
	remount_nfs vers=4.2
	getfattr --absolute-names --only-values -n user.big /mnt/acl | cmp /tmp/value
done
served_cleanly
