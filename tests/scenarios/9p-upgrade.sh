# SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
# shellcheck shell=bash
# One guest. p9rdmad takes over what its last release handed over or stored: the
# fids and locks, the state, the replies, and the handles that a client holds. That
# release can take over again.
# soak-on: stock/mlx5

. tests/guest/resume.sh

if ! released=$(command -v p9rdmad-released); then
	skip "this needs the project's git history"
	exit
fi
current=$(command -v p9rdmad)
mkdir -p /run/bin
PATH=/run/bin:$PATH
modprobe p9rdma

for upgrade in restart reboot lose_power; do
	ln -sf "$released" /run/bin/p9rdmad
	start_service
	mount_ours
	echo before | tee /mnt/{open,locked,unlinked}
	exec 5>>/mnt/open 6</mnt/unlinked
	rm /mnt/unlinked
	flock --no-fork /mnt/locked sleep 600 5>&- 6<&- &
	locker=$!
	eventually 10 fails 1 flock -n "$export_dir/locked" true
	[[ $upgrade != lose_power ]] || sync /mnt/open
	restored=$(counter fids_restored)

	ln -sf "$current" /run/bin/p9rdmad
	$upgrade
	[[ $(readlink "/proc/$(pgrep -P "$manager")/exe") == "$current" ]]
	echo after >&5
	sync /mnt/open
	[[ $(xargs <"$export_dir/open") == 'before after' ]]
	fails 1 flock -n "$export_dir/locked" true
	if [[ $upgrade == restart ]]; then
		[[ $(cat <&6) == before ]]
		check "$(counter fids_restored) == $restored"
	fi

	exec 5>&- 6<&-
	kill $locker
	wait $locker || true
	umount /mnt
	stop_service
	# The service's own namespace may have kept the mount, and so its record.
	rm -r /var/lib/p9rdmad
done

# Back and forth under a client that is at work, and that folds requests when it may.
start_service
mount_ours
perl -e 'until (-e "/tmp/enough") {
	$name = "/mnt/" . ++$count;
	mkdir $name and open FILE, ">>$name/new" and syswrite FILE, "once" and close FILE and
		rename "$name/new", "$name/old" and -s "$name/old" == 4 and
		unlink "$name/old" and rmdir $name or die "$name: $!";
}' &
worker=$!
for next in "$released" "$current" "$released" "$current" "$released"; do
	ln -sf "$next" /run/bin/p9rdmad
	before=$(counter requests)
	eventually 60 sh -c "[ \$(cat $counters/requests) -gt $((before + 100)) ]"
	restart
done
touch /tmp/enough
wait $worker
umount /mnt
stop_service
