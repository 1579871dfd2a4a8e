# SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
# shellcheck shell=bash
# Sourced with a boot's name, by systemd, in a Debian server that has no checkout.
# One guest, as server and client, with soft RoCE on net0, 192.0.2.1. The commands
# are those of the guides in Documentation/.

. tests/guest/checks.sh
. tests/guest/alarms.sh

# In place of a card, which rdma-core would find at about this point of a boot.
add_soft_roce()
{
	cat >/etc/systemd/system/soft-roce.service <<-EOT
		[Unit]
		Before=network-online.target
		[Service]
		Type=oneshot
		RemainAfterExit=yes
		ExecStart=ip link add net0 up mtu 9000 type dummy
		ExecStart=ip address add $server/24 dev net0
		ExecStart=rdma link add rdma0 type rxe netdev net0
		[Install]
		WantedBy=network-online.target
	EOT
	systemctl enable --now soft-roce
}

# carried ours|in-tree MODULE: whose module moves a file under /mnt, both ways.
carried()
{
	local counters=/sys/module/$2/counters written=0 read=0 direct=()

	[[ ! -e $counters ]] ||
		written=$(counter rdma_read_bytes) read=$(counter rdma_write_bytes)
	# This kernel's 9P caches nothing here, and refuses O_DIRECT.
	[[ $2 == p9rdma ]] || direct=(iflag=direct)
	head -c 1M /dev/urandom >/tmp/file
	dd if=/tmp/file of=/mnt/file bs=64k status=none
	dd if=/mnt/file "${direct[@]}" bs=64k status=none | cmp - /tmp/file
	rm /mnt/file
	if [[ $1 == ours ]]; then
		check "$(counter rdma_read_bytes) >= $written + (1 << 20)"
		check "$(counter rdma_write_bytes) >= $read + (1 << 20)"
	else
		fails 1 test -e "$counters"
	fi
}

# mount_export [PORT]
mount_export()
{
	mount -t nfs -o "proto=rdma,port=${1:-20049}" "$server:/srv/export" /mnt
	grep ' /mnt .*proto=rdma' /proc/mounts
}

nfs_is()
{
	mount_export
	carried "$1" svcrdma
	umount /mnt
}

# The mount loads the module, by the name of its file system.
mount_by_helper()
{
	unload 9pnet_rdma
	unload p9rdma
	mount -t p9rdma "$server:/srv/data" /mnt
	grep "^$server:/srv/data /mnt p9rdma " /proc/mounts
	carried ours p9rdma
	umount /mnt
}

# systemd mounts a line of fstab when it is first used.
mount_on_demand()
{
	echo "$server:/srv/data /mnt p9rdma _netdev,x-systemd.automount" >>/etc/fstab
	systemctl daemon-reload
	systemctl start mnt.automount
	fails 1 grep ' /mnt p9rdma ' /proc/mounts
	ls /mnt/
	grep ' /mnt p9rdma ' /proc/mounts
	systemctl stop mnt.automount mnt.mount
	sed -i '/ p9rdma /d' /etc/fstab
	systemctl daemon-reload
}

# both_are ours|in-tree
both_are()
{
	nfs_is "$1"
	# 9pnet_rdma has no retries here, so rxe must not be kept waiting.
	udevadm settle
	mount -t 9p -o trans=rdma "$server" /mnt
	(
		renice -n 19 $BASHPID
		carried "$1" p9rdma
	)
	umount /mnt
}

# undisturbed ours|in-tree APT-ARGUMENT...: a mount and nfsd outlive the command.
undisturbed()
{
	local threads

	threads=$(pgrep -x nfsd)
	mount_export
	DEBIAN_FRONTEND=noninteractive apt-get -y "${@:2}" 2>&1 | tee /tmp/apt.log
	[[ $(pgrep -x nfsd) == "$threads" ]]
	carried "$1" svcrdma
	umount /mnt
}

follow_the_printed_steps()
{
	sed -n '/^rdmaxx: /,/systemctl start/s/^    //p' /tmp/apt.log | tr -d '\r' >/tmp/steps
	grep rmmod /tmp/steps
	sh -ex /tmp/steps
}

# With nothing loaded, as without rdma-core, nfsd has to ask for a module itself.
restart_with_nothing_loaded()
{
	local module

	systemctl stop nfs-server
	for module in rpcrdma svcrdma 9pnet_rdma p9rdma; do
		unload $module
	done
	systemctl start nfs-server
	grep -x 'rdma 20049' /proc/fs/nfsd/portlist
}

# until_stopped PATTERN COMMAND...: one that prints that, and would go on for ever.
until_stopped()
{
	"${@:2}" >/tmp/output &
	eventually 60 grep -qE "$1" /tmp/output
	kill $!
}

watch_and_tune()
{
	echo 128 >/sys/module/svcrdma/parameters/max_requests
	echo 'options svcrdma max_requests=128' >/etc/modprobe.d/nfs-rdma.conf
	restart_with_nothing_loaded
	rm /etc/modprobe.d/nfs-rdma.conf
	echo 'id == 1' >/sys/kernel/tracing/events/rdmaxx_svcrdma/filter
	echo 1 >/sys/kernel/tracing/events/rdmaxx_svcrdma/enable
	mount_export
	until_stopped 'rdmaxx_svc_accept: id=1 .*credits=128' cat /sys/kernel/tracing/trace_pipe
	echo 0 >/sys/kernel/tracing/events/rdmaxx_svcrdma/enable

	rdmaxx-stat | grep -E ' 4096/4096 +128 '
	until_stopped CALLS/s rdmaxx-stat 2
	check "$(rdmaxx-stat -m svcrdma 1 10 | grep -c ^svcrdma:) == 10"
	until_stopped '"version":1' rdmaxx-stat --total --json 5
	umount /mnt
}

# upgrade_under_load COMMAND...: the file has no name, so only what systemd keeps for
# p9rdmad can save it.
upgrade_under_load()
{
	local before

	before=$(systemctl show -P MainPID p9rdmad)
	mount -t 9p -o trans=p9rdma "$server" /mnt
	exec 5>>/mnt/log
	exec 6</mnt/log
	rm /mnt/log
	for ((n = 1; ; n++)); do
		set +x
		[[ ! -e /tmp/upgraded ]] || break
		echo $n >&5
		sleep 0.1
	done &
	"$@"
	check "$(systemctl show -P MainPID p9rdmad) != $before"
	sleep 3
	touch /tmp/upgraded
	wait $!
	cat <&6 >/tmp/log
	test -s /tmp/log
	seq "$(wc -l </tmp/log)" | cmp - /tmp/log
	logged 'reconnected after'
	exec 5>&- 6<&-
	umount /mnt
}

set_up_nfs()
{
	add_soft_roce
	mkdir -p /srv/export /srv/data
	chown nobody: /srv/export /srv/data
	echo '/srv/export 192.0.2.0/24(rw,no_subtree_check)' >>/etc/exports
	nfsconf --set nfsd rdma y
	nfsconf --set nfsd rdma-port 20049
	systemctl restart nfs-server
}

boot_install()
{
	set_up_nfs
	undisturbed in-tree install ./*.deb
	[[ $(modinfo -F signer svcrdma p9rdma | uniq) == 'DKMS module signing key' ]]
	[[ $(dpkg -S librpma.so.0) == librpma0-rdmaxx:* ]]
	fails 1 systemctl is-enabled p9rdmad
	follow_the_printed_steps

	systemctl enable --now p9rdmad
	echo '/srv/data 192.0.2.0/24(rw,insecur)' >>/etc/p9rdmad.exports
	fails 1 systemctl reload p9rdmad
	sed -i s/insecur/insecure/ /etc/p9rdmad.exports
	systemctl reload p9rdmad
	mount_by_helper
	mount_on_demand
	both_are ours
}

boot_serve()
{
	systemctl is-active rdma-load-modules@rdma nfs-server p9rdmad
	both_are ours
	rdmaxx-stat --check
	grep . /sys/module/svcrdma/counters/* /sys/module/p9rdma/counters/*
	dkms status | grep "^rdmaxx/$version, $(uname -r), .*: installed"
	watch_and_tune
	upgrade_under_load apt-get -y install --reinstall ./rdmaxx-tools_*.deb
	both_are ours

	systemctl stop nfs-server
	rpc.mountd # its unit would start nfs-server too
	exportfs -r
	echo 'nfsrdma 20049/tcp' >>/etc/services
	rpc.nfsd --rdma
	nfs_is ours
	rpc.nfsd 0
	pkill -x rpc.mountd
}

boot_unsigned()
{
	logged 'Loading of .* is rejected'
	both_are in-tree
	fails 1 rdmaxx-stat --check
	restart_with_nothing_loaded
	both_are in-tree

	# What a kernel that DKMS has not built for looks like.
	dkms uninstall "rdmaxx/$version"
}

boot_missing()
{
	fails 'not found' modinfo p9rdma
	systemctl is-active rdma-load-modules@rdma
	both_are in-tree
	restart_with_nothing_loaded
	both_are in-tree

	dkms autoinstall
	restart_with_nothing_loaded
	undisturbed ours remove rdmaxx-dkms rdmaxx-tools librpma0-rdmaxx
	fails 1 pgrep p9rdmad
	follow_the_printed_steps
	nfs_is in-tree
}

boot_clone()
{
	[[ -z $(dkms status; find /lib/modules -path '*/updates/*.ko') ]]
	modprobe --showconfig >/tmp/config
	fails 1 grep -E 'pre: svcrdma|p9rdma' /tmp/config
	nfs_is in-tree

	git clone --quiet file:///root/rdmaxx.git
	cd rdmaxx || return
	dkms install .

	# Beside the in-tree server, with the module that DKMS has just built.
	insmod "$(modinfo -n svcrdma)" transport=rdmaxx
	echo rdmaxx 20050 >/proc/fs/nfsd/portlist
	mount_export 20050
	carried ours svcrdma
	umount /mnt

	make install-config install-hooks
	restart_with_nothing_loaded
	nfs_is ours
	modprobe 9p-rdma
	[[ -d /sys/module/p9rdma ]]

	dkms remove "rdmaxx/$version" --all
	rm -r "/usr/src/rdmaxx-$version"
	make uninstall-config uninstall-hooks
	restart_with_nothing_loaded
	nfs_is in-tree
}

# now_served_by ours|in-tree
now_served_by()
{
	restart_with_nothing_loaded
	nfs_is "$1"
}

nothing_is_left()
{
	[[ -z $(dkms status; find /lib/modules -path '*/updates/*') ]]
	[[ -z $(find /usr/lib/{modprobe,depmod}.d -name 'svcrdma*' -o -name '*rdmaxx*') ]]
	now_served_by in-tree
}

# The model of the driver stands in for the rebuilt one: it is unsigned, and needs our
# module. The real one would also have loaded the stock one's dependencies.
hfi1_falls_back()
{
	local updates

	updates=/lib/modules/$(uname -r)/updates
	modprobe -a rdmavt i2c-algo-bit
	install -D -t "$updates" hfi1/*.ko
	depmod
	fails 1 modprobe hfi1
	dpkg-deb -x hfi1/*.deb /tmp/hfi1
	cp /tmp/hfi1/usr/lib/modprobe.d/* /run/modprobe.d
	echo 'options hfi1 cache_size=123' >/run/modprobe.d/site.conf
	modprobe hfi1
	check "$(</sys/module/hfi1/parameters/cache_size) == 123"
	rm -r "$updates"
	depmod
}

# A fresh server under Secure Boot, whose firmware trusts the site's key.
boot_secure()
{
	grep -F '[integrity]' /sys/kernel/security/lockdown
	set_up_nfs
	mkdir /run/modprobe.d
	hfi1_falls_back
	dpkg -i unsigned/*.deb
	now_served_by in-tree
	logged 'unsigned module (is rejected|loading is restricted)'
	dpkg -i signed/*.deb
	now_served_by ours
	dpkg --purge "rdmaxx-modules-$(uname -r)"
	nothing_is_left

	# Here, rpm knows of none of the packages that ours need.
	rpm -i --nodeps signed/*.rpm rpm/{rdmaxx-tools,librpma-rdmaxx}-[0-9]*.rpm
	echo '/srv/data 192.0.2.0/24(rw)' >>/etc/p9rdmad.exports
	systemctl enable --now p9rdmad
	restart_with_nothing_loaded
	mount_by_helper
	both_are ours
	rdmaxx-stat --check
	mkdir -p /var/lib/prometheus/node-exporter
	systemctl enable --now rdmaxx-stat.timer
	eventually 60 grep -q '^rdmaxx_calls_total{module="p9rdmad"' \
		/var/lib/prometheus/node-exporter/rdmaxx.prom
	upgrade_under_load rpm -U --nodeps --replacepkgs rpm/rdmaxx-tools-[0-9]*.rpm
	rpm -e "rdmaxx-modules-$(uname -r)"
	nothing_is_left

	# The boot "install" compiles these sources. Here, DKMS only signs and installs.
	dpkg-deb -x unsigned/*.deb /tmp/built
	mv /tmp/built/lib/modules/*/*/*/*.ko /tmp
	echo 'MAKE[0]="cp /tmp/svcrdma.ko svcrdma; cp /tmp/p9rdma.ko p9rdma"' >/etc/dkms/rdmaxx.conf
	printf 'mok_signing_key=/root/site.key\nmok_certificate=/root/site.der\n' \
		>/etc/dkms/framework.conf.d/site.conf
	rpm -i --nodeps rpm/rdmaxx-dkms-*.rpm
	restart_with_nothing_loaded
	both_are ours
	rpm -e rdmaxx-dkms rdmaxx-tools librpma-rdmaxx
	fails 1 pgrep p9rdmad
	nothing_is_left
}

# A mount of the guest's own export would hold up its shutdown.
trap '(($? == 0)) || { journalctl -b --no-pager -n 20; umount -f /mnt || true; }
	stty -F /dev/ttyS0 sane' EXIT
set -euxo pipefail
version=$(dpkg-deb -f rdmaxx-dkms_*.deb Version)
"boot_$1"
kernel_is_quiet
echo "Boot $1 passed."
