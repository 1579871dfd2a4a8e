# SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
# shellcheck shell=bash
# One guest, as server and client. p9rdmad's options, and what it refuses.
# runs-on: stock/mlx5
# soak-on: debug/siw

. tests/guest/9p.sh

modprobe p9rdma
usual=(--export "$export_dir" --allow 192.0.2.0/24)
chmod 1777 "$export_dir"
echo secret >"$export_dir/secret"
chmod 660 "$export_dir/secret"
mkdir "$export_dir/within"
touch "$export_dir/within/it"

# refuses PATTERN COMMAND...
refuses()
{
	fails "$1" timeout 30 "${@:2}"
}

refuses 'no authentication' p9rdmad --export "$export_dir"
refuses 'memlock limit' prlimit --memlock=65536 \
	setpriv --bounding-set=-sys_resource p9rdmad "${usual[@]}"
refuses 'back end at /none' p9rdmad --allow ::1 --backend /none
# shellcheck disable=SC2016 # for the inner shell
refuses 'no RDMA device' unshare --mount sh -c \
	'mount -t tmpfs none /dev/infiniband && exec "$@"' - p9rdmad "${usual[@]}"

# Root is squashed, and the server is nobody.
serve_9p "${usual[@]}"
refuses 'port is in use' p9rdmad "${usual[@]}"
mount_ours
touch /mnt/by-root
setpriv --reuid 1234 --regid 4321 --clear-groups touch /mnt/by-user
[[ $(stat -c %u:%g "$export_dir"/by-{root,user} | xargs) == '65534:65534 1234:4321' ]]
fails 'Permission denied' cat /mnt/secret
grep -E '^Uid:(\s65534){4}$' "/proc/$(server_process)/status"
grep -E '^CapEff:\s0+10000000$' "/proc/$(server_process)/status" # CAP_LEASE alone
umount /mnt
mount_ours access=any,uname=root
fails 'Permission denied' cat /mnt/secret
umount /mnt
mount_ours "aname=$export_dir/within/"
test -e /mnt/it
umount /mnt
# After EACCES, mount tries again read-only.
fails 'cannot mount .* read-only' mount_9p "aname=$export_dir/.."
grep "is not exported" /tmp/p9rdmad.log
mount_fails EACCES "$server6" port=5640 "does not allow"
stop_9p

# Several exports, read-only, from privileged ports, one mount at a time.
serve_9p "${usual[@]}" --export /usr/share --read-only --no-root-squash \
	--privport --max-mounts 1 --port 564 --listen "$server"
fails 'cannot mount .* read-only' setpriv --bounding-set=-net_bind_service \
	mount -t 9p -o trans=rdma,port=564 "$server" /mnt
last_logged 'demands a privileged port'
fails 'bad option' mount_9p port=564,privport
grep 'several exports' /tmp/p9rdmad.log
eventually 10 mount_9p "port=564,privport,aname=$export_dir"
grep secret /mnt/secret
refuses 'Read-only' touch /mnt/new
refuses 'Read-only' rm /mnt/secret
refuses 'Read-only' tee /mnt/secret
mount_fails EUSERS "$server" port=564,privport 'all the mounts'
umount /mnt
stop_9p

# From its own files, and from a running server by both kinds of address. A disk that
# fills up gives the count of what was written, and then its error.
mkdir "$export_dir/small"
mount -t tmpfs -o size=300k small "$export_dir/small"
trap 'umount -l "$export_dir/small"' EXIT
head -c 1048576 /dev/urandom >/tmp/data
serve_diod "$export_dir/small" -l 127.0.0.1:5641
for files in "--export=$export_dir/small" --backend={/run/diod,localhost:5641}; do
	serve_9p --allow "$server" "$files" --no-root-squash
	mount_ours "aname=$export_dir/small,msize=1048600"
	before=$(counter zero_copy_bytes)
	refuses 'No space left' dd if=/tmp/data of=/mnt/data bs=1M
	zero_copied "== $before + (300 << 10)"
	check "$(stat -c %s "$export_dir/small/data") == 300 << 10"
	cmp -n $((300 << 10)) /tmp/data /mnt/data
	umount /mnt
	mount_ours "aname=$export_dir/small"
	exec 5>>/mnt/data
	writes_fail ENOSPC 5
	exec 5>&-
	rm /mnt/data
	umount /mnt
	mount_ours "aname=$export_dir/small,msize=1048600,cache=loose,ignoreqv"
	refuses 'No space left' dd if=/tmp/data of=/mnt/data bs=1M conv=fsync
	cmp -n $((300 << 10)) /tmp/data "$export_dir/small/data"
	rm /mnt/data
	umount /mnt
	stop_9p
done
