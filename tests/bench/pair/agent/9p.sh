# SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
# shellcheck shell=bash disable=SC2154 # the variables are the agent's
# Sourced by the agent: p9rdmad, and its client with both transports loaded.

diod_is_ready()
{
	ss -Hltn "src $server:5642" | grep -q .
}

# serve_9p_sides [tcp]. The second p9rdmad lets 9pnet_rdma send messages of 1 MiB.
serve_9p_sides()
{
	local options=(--export "$export_dir" --listen "$server" --allow "$client/32"
		--no-root-squash)

	make_export
	listener p9rdmad "${options[@]}" --port 5640
	listener p9rdmad "${options[@]}" --port 5641 --legacy-msize 1048600
	(($#)) || return 0
	# diod admits anybody, so everybody is "nobody" to it.
	daemon diod --foreground --config-file /dev/null --no-auth --allsquash \
		--squashuser nobody --listen "$server:5642" --export "$export_dir"
	chmod 666 "$export_dir"/*
	eventually 60 diod_is_ready
}

# mount_9p_sides EXPORT [tcp]: on 9p-ours, 9p-baseline, 9p-baseline-1m and 9p-tcp.
mount_9p_sides()
{
	load 9pnet_rdma
	load p9rdma drop_in=0
	mount_for_now "$work/9p-ours" -t 9p "$server" -o trans=p9rdma,msize=1048600
	mount_for_now "$work/9p-baseline" -t 9p "$server" -o trans=rdma,msize=65536
	mount_for_now "$work/9p-baseline-1m" -t 9p "$server" \
		-o trans=rdma,port=5641,msize=1048600
	(($# == 1)) || mount_for_now "$work/9p-tcp" -t 9p "$server" \
		-o "trans=tcp,port=5642,msize=65536,aname=$1"
}
