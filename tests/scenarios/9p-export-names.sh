# SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
# shellcheck shell=bash
# One guest. Exports files as administrators write them, and a name service that fails.
# runs-on: stock/mlx5

. tests/guest/p9rdmad.sh

modprobe p9rdma
add_users
borrow /etc/{hosts,group,passwd,netgroup,nsswitch.conf} /var/lib/sss "$exports.d"
printf '%s: files\n' hosts netgroup passwd group >/etc/nsswitch.conf
top=/run/names
install -d -m 777 $top/{nfs,twice,second,further,wild,group,other,dead}

# is ro|rw NAME: how that export is served.
is()
{
	helper_mount /mnt '' "$top/$2"
	if [[ $1 == rw ]]; then : >/mnt/file; else fails Read-only mkdir /mnt/new; fi
	umount /mnt
}

whole_files()
{
	echo "$server node7.example.org" >>/etc/hosts
	echo 'nodes (node7.example.org,,) (,someone,)' >/etc/netgroup
	mkdir "$exports.d"
	echo "$top/further *(rw)" >"$exports.d/more.exports"
	echo "$top/second *(rw)" >$top/exports
	cat >"$exports" <<-EOT
		$top/nfs $server(rw,sync,no_subtree_check,fsid=0,sec=sys)
		$top/twice $server(rw)
		$top/twice $server(ro)
		$top/wild * node[0-9].EXAMPLE.org(rw)
		$top/group * @nodes(rw)
		$top/other *.example.com(rw) @none(rw)
		$top/dead *(rw) late.example.org(ro)
		$top/missing *(rw)
	EOT
	local files=(--exports-file "$exports" --exports-file "$top/exports")

	p9rdmad --list "${files[@]}" >$top/list
	grep -P "^$top/further\t\*\(rw,sync,root_squash," $top/list
	serve_9p "${files[@]}"
	said "exports:3: .* also exported .*exports:2"
	said "exports:7: host 'late.example.org'"
	said "exports:8: .*missing.* No such file"
	for name in nfs further second wild group; do
		is rw $name
	done
	is ro twice
	fails 32 helper_mount /mnt '' $top/other

	# Neither needs a reload.
	fails 'has no such directory' helper_mount /mnt '' $top/missing
	mkdir -m 777 $top/missing
	is rw missing
	helper_mount /mnt '' $top/dead
	fails Read-only touch /mnt/file
	echo '192.0.2.77 late.example.org' >>/etc/hosts
	eventually 70 touch /mnt/file

	# A name that fails at a reload keeps its addresses.
	sed -i /example.org/d /etc/hosts
	reload reloaded "$top/dead node7.example.org(rw)"
	touch /mnt/file
	umount /mnt
	stop_9p
}

# Its module then says that there is no such user or group, as the files do here.
sssd_stops()
{
	local socket=/var/lib/sss/pipes/nss sssd

	mkdir -p ${socket%/*}
	printf '%s: files sss\n' passwd group >/etc/nsswitch.conf
	# shellcheck disable=SC2016 # for perl
	perl -MSocket -e 'socket S, AF_UNIX, SOCK_STREAM, 0; bind S, pack_sockaddr_un shift;
		listen S, 99; close C while accept C, S' $socket &
	sssd=$!
	eventually 10 test -S $socket
	install -d -m 770 -g 3100 $top/project
	local line="$top/project $server(rw,manage_gids)"
	local member=(setpriv --reuid 3001 --regid 3001 --groups 3100)

	serve_lines "$line"
	helper_mount /mnt '' $top/project
	"${member[@]}" touch /mnt/before
	kill $sssd
	sed -i /3001/d /etc/{passwd,group}
	reload reloaded "$line"
	"${member[@]}" touch /mnt/during
	printf '%s: files\n' passwd group >/etc/nsswitch.conf
	reload reloaded "$line"
	fails 'Permission denied' "${member[@]}" touch /mnt/after
	umount /mnt
	stop_9p
}

whole_files
sssd_stops
