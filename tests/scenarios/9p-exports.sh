# SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
# shellcheck shell=bash
# One guest. p9rdmad's exports file, its confinement, and the mount helper.
# runs-on: stock/mlx5

. tests/guest/p9rdmad.sh

add_users
mkdir -p /run/second
chmod 1777 "$export_dir"
trap 'sed -i "/ files$/d" /etc/hosts; rm -f /run/modprobe.d/no-p9rdma.conf /sbin/mount.9p' EXIT
echo "$server files" >>/etc/hosts
printf '%s\r\n' '# From Windows' "$export_dir  files(rw)" >"$exports"
serve_9p --exports-file "$exports"

# The helper loads p9rdma, which takes a privileged port.
mount -t p9rdma -o 'msize=1M, NoSuid' "files:$export_dir" /mnt
grep -E "^files:$export_dir /mnt p9rdma .*nosuid" /proc/mounts
grep -x 1048600 /sys/module/p9rdma/mounts/*/msize
grep -E "$server port [0-9]{3,4}: mounted '$export_dir'" /tmp/p9rdmad.log
verify_io --bs=36k --size=360k
touch /mnt/file
setfacl -m u:3001:rw "$export_dir/file"
as 3001 tee /mnt/file <<<shared
fails 'Permission denied' as 3002 tee /mnt/file
touch "$export_dir/program"
fails 'not permitted' setcap cap_net_raw=p /mnt/program
[[ -z $(getcap "$export_dir/program") ]]
umount /mnt
mount -t p9rdma -o 'V9fs, msize=1M, NoSuid' "files:$export_dir" /mnt
grep -E "^$server /mnt 9p .*nosuid.*msize=1048600,trans=p9rdma" /proc/mounts
fails 1 grep -E ' /mnt 9p .*(cache=|mmap|directio)' /proc/mounts
fails 'Permission denied' as 3002 tee /mnt/file
umount /mnt

echo "files:$export_dir /mnt p9rdma _netdev,nofail,x-note=1,noatime 0 0" >/tmp/fstab
mount -a -T /tmp/fstab
mount -a -T /tmp/fstab
check "$(grep -c ' /mnt p9rdma ' /proc/mounts) == 1"
mount -T /tmp/fstab -o remount,ro /mnt
fails 'Read-only' touch /mnt/file
mount -T /tmp/fstab -o remount,rw /mnt
fails "cannot set 'cache=loose'" mount -T /tmp/fstab -o remount,cache=loose /mnt

# With no line in fstab, mount looks for a helper by the kernel's name for the type.
ln -s /rdmaxx/bin/mount.9p /sbin/
mount_ours "aname=$export_dir,cache=loose" /run/two
fails "cannot set 'cache=none'" mount -o remount,cache=none /run/two
mount -o remount,ro,cache=loose /run/two
fails 'Read-only' touch /run/two/file
umount /run/two
echo "$server /run/two 9p user,trans=rdma,aname=$export_dir 0 0" >>/etc/fstab
as 3001 mount /run/two
as 3001 umount /run/two
sed -i '\| /run/two |d' /etc/fstab
rm /sbin/mount.9p
fails "'mszie' is not known" helper_mount /run/two mszie=1M
for client in retry=0{,',v9fs'}; do
	fails 'does not export .* to this client' helper_mount /run/two "$client" /etc
	fails 'has no .*directory' helper_mount /run/two "$client" "$export_dir/none"
	fails 'refused' helper_mount /run/two "$client,port=5999"
	fails 'does not allow' mount -t p9rdma -o "$client" "[$server6]:$export_dir" /run/two
done
fails 'cannot resolve' mount -t p9rdma none.invalid:/ /run/two
grep "$server port [0-9]*: refused: '/etc' is not exported" /tmp/p9rdmad.log

# A reload loses no mount, and one with a mistake changes nothing.
exec 5>>/mnt/log
reload "$exports:2: 'wr' is not an option" "$export_dir files" '/run/second files(wr)'
fails 2 p9rdmad --check --exports-file "$exports"
echo 1 >&5
reload reloaded "$export_dir files(ro)" '/run/second files(rw)'
fails 'Read-only' touch /mnt/file
helper_mount /run/two '' /run/second
umount /run/two
reload reloaded '/run/second files(rw)'
fails 'Permission denied' cat /mnt/file
reload reloaded "$export_dir files(rw,manage_gids)"
echo 2 >&5
exec 5>&-
[[ $(xargs <"$export_dir/log") == '1 2' ]]

# A change of groups is noticed.
install -d -m 770 -g 3200 "$export_dir/late"
in_group=(setpriv --reuid 3003 --regid 3003 --groups 3200)
fails 'Permission denied' "${in_group[@]}" touch /mnt/late/file
echo 'late:x:3200:user3003' >>/etc/group
eventually 15 "${in_group[@]}" touch /mnt/late/file
sed -i /^late:/d /etc/group

# It sees none of the machine's files, and no thread can start a program.
process=/proc/$(server_process)
[[ $(cd "$process/root" && echo * dev/* proc/*/*) == 'dev proc sys dev/infiniband proc/self/fd' ]]
[[ $(grep -hE '^(NoNewPrivs|Seccomp):' "$process"/task/*/status | sort -u | xargs) == \
	'NoNewPrivs: 1 Seccomp: 2' ]]
umount /mnt

# The kernel's own client must be told to use a privileged port. The helper does.
unload p9rdma
mkdir -p /run/modprobe.d
echo 'install p9rdma /bin/false' >/run/modprobe.d/no-p9rdma.conf
modprobe 9pnet_rdma
fails 32 mount_9p
grep 'mount with privport' /tmp/p9rdmad.log
with_retries helper_mount /mnt 2>/tmp/said
grep "using the kernel's 9P client, as 9pnet_rdma is loaded in place" /tmp/said
grep -x shared /mnt/file
umount /mnt
reload reloaded "$export_dir files(insecure)"
mount_in_tree
umount /mnt
unload 9pnet_rdma
modprobe --ignore-install p9rdma
stop_9p

# An ordinary user's server serves that user, and the root who mounts.
chmod 666 /dev/infiniband/*
install -d -o 3001 -m 755 "$export_dir/home"
echo "$export_dir/home files(rw)" >"$exports"
server_as=(setpriv --reuid 3001 --regid 3001 --clear-groups)
serve_9p --exports-file "$exports"
mount_ours
as 3001 mkdir /mnt/made
touch /mnt/by-root
mv /mnt/by-root /mnt/made/
[[ $(stat -c %u "$export_dir/home/made"{,/by-root} | xargs) == '3001 3001' ]]
fails 'Permission denied' as 3002 ls /mnt/made
fails 1 grep Landlock /tmp/p9rdmad.log
grep -E '^Seccomp:\s2' "/proc/$(server_process)/status"
reload 'needs a restart' "$export_dir files(rw)"
umount /mnt
stop_9p
