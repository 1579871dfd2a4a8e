#!/bin/sh
# SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
# mount(8) runs this for the type 9p, which is how the kernel lists our mounts.
# Their remounts go to mount.p9rdma, as the kernel would drop the new options in
# silence. All else goes back to mount(8).

PATH=/usr/bin:/bin

if [ "$(id -u)" != 0 ]; then
	exec mount -i "$2" # a user's line in fstab
fi
case " $* " in
*[\ ,]remount[\ ,]*)
	if findmnt -no FS-OPTIONS -M "$2" | grep -qE ',trans=(p9)?rdma(,|$)'; then
		exec "$(dirname "$0")/mount.p9rdma" "$@"
	fi
	;;
esac
exec mount -i -t 9p "$@"
