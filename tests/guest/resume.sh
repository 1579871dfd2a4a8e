# SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
# shellcheck shell=bash
# Sourced in a guest: p9rdmad as a service, and the faults that its mounts outlive.

. tests/guest/p9rdmad.sh

boot_id=/proc/sys/kernel/random/boot_id
server_log=$export_dir/p9rdmad.log
service_options=()

starts()
{
	grep -c listening "$server_log" || true
}

# has_started COUNT: more often than that.
has_started()
{
	(($(starts) > $1))
}

# listens_after COMMAND...
listens_after()
{
	local before

	touch "$server_log"
	before=$(starts)
	"$@"
	eventually 100 has_started "$before"
}

# With a new boot ID, and an empty store of descriptors. Its namespace keeps no mount of
# ours, or the last unmount would come as it exits, and wait for it.
run_service()
{
	uuid=$(</proc/sys/kernel/random/uuid)
	echo "$uuid" >"/run/$uuid"
	# shellcheck disable=SC2016 # for the inner shell
	unshare --mount sh -ec 'umount -acln -t p9rdma; mount --bind "$1" "$2"; shift 2; exec "$@"' - \
		"/run/$uuid" $boot_id service-manager p9rdmad --export "$export_dir" \
		--allow 192.0.2.0/24 --no-root-squash --insecure "${service_options[@]}" \
		2>>"$server_log" 5>&- 6>&- &
	manager=$!
}

start_service()
{
	listens_after run_service
	[[ $(trap -p EXIT) ]] || trap end_service EXIT
}

end_service()
{
	cat "$server_log"
	pkill -KILL -x service-manager || true
}

stop_service()
{
	kill "$manager"
	wait "$manager"
}

kill_the_server()
{
	daemon=$(pgrep -P "$manager")
	kill -KILL "$(server_process)"
}

restart()
{
	listens_after kill -USR1 "$manager"
}

crash()
{
	listens_after kill_the_server
}

reboot()
{
	stop_service
	start_service
}

kill_service()
{
	daemon=$(pgrep -P "$manager")
	kill -KILL "$manager" "$daemon" "$(server_process)"
	eventually 30 fails 1 pgrep -x p9rdmad
}

# What a standby sees: the address, the disk, and nothing else.
lose_power()
{
	kill_service
	start_service
}

# When a device goes, the kernel destroys each process's objects, the newest first.
# p9rdmad registers bounce buffers as it needs them, so those go before its queue
# pair. A Read or Write that is under way then fails, as it would on any card.
reset_device()
{
	tolerate late-regions
	remove_device
	[[ $fabric != mlx5 ]] || card tolerance 0
	add_device
}

# set_link up|down
set_link()
{
	local -A levels=([down]=0 [up]=1)

	if [[ $fabric == mlx5 ]]; then card link "${levels[$1]}"; else ip link set net0 "$1"; fi
}

# lose_link SECONDS
lose_link()
{
	set_link down
	sleep "$1"
	set_link up
}
