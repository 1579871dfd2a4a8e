# SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
# shellcheck shell=bash disable=SC2154 # the variables are the agent's
# Sourced by the agent: p9rdmad, and its client with both transports loaded. The
# ports are not the usual ones, which a server on a real host may have.

diod_is_ready()
{
	ss -Hltn "src $server:15642" | grep -q .
}

# diod admits anybody, so everybody is "nobody" to it.
serve_9p_over_tcp()
{
	daemon diod --foreground --config-file /dev/null --no-auth --allsquash \
		--squashuser nobody --listen "$server:15642" --export "$export_dir"
	chmod 666 "$export_dir"/*
	eventually 60 diod_is_ready
}

mount_9p_over_tcp()
{
	mount_for_now "$work/9p-tcp" -t 9p "$server" \
		-o "trans=tcp,port=15642,msize=65536,aname=$1"
}

# serve_9p_with PROGRAM OPTION...
serve_9p_with()
{
	make_export
	listener "$@" --export "$export_dir" --listen "$server" --allow "$client/32" \
		--no-root-squash
}

# serve_9p_sides [tcp]. The second p9rdmad lets 9pnet_rdma send messages of 1 MiB.
serve_9p_sides()
{
	serve_9p_with p9rdmad --insecure --port 15640
	serve_9p_with p9rdmad --insecure --port 15641 --legacy-msize 1048600
	(($# == 0)) || serve_9p_over_tcp
}

# On 9p-ours and 9p-baseline. A mount that is made with no timeout does not resume.
mount_9p_resuming_and_not()
{
	load p9rdma reconnect_timeout_s=0
	mount_for_now "$work/9p-baseline" -t 9p "$server" \
		-o trans=p9rdma,port=15641,msize=1048600
	echo 600 >/sys/module/p9rdma/parameters/reconnect_timeout_s
	mount_for_now "$work/9p-ours" -t 9p "$server" \
		-o trans=p9rdma,port=15640,msize=1048600
}

# requests_to PORT: of the one mount that has it.
requests_to()
{
	local peer

	peer=$(grep -l "$1\$" /sys/module/p9rdma/mounts/*/peer)
	cat "${peer%/*}/requests"
}

# mount_9p_sides EXPORT [tcp]: on 9p-ours, 9p-baseline, 9p-baseline-1m and 9p-tcp.
mount_9p_sides()
{
	load p9rdma drop_in=0
	use 9pnet_rdma
	mount_for_now "$work/9p-ours" -t 9p "$server" \
		-o trans=p9rdma,port=15640,msize=1048600
	mount_for_now "$work/9p-baseline" -t 9p "$server" \
		-o trans=rdma,port=15640,msize=65536
	mount_for_now "$work/9p-baseline-1m" -t 9p "$server" \
		-o trans=rdma,port=15641,msize=1048600
	(($# == 1)) || mount_9p_over_tcp "$1"
}

serve_9p_alone()
{
	serve_9p_with p9rdmad --port 15640
}

# To that one.
calls_to_p9rdmad()
{
	rdmaxx-stat --prometheus -m p9rdmad |
		awk '/^rdmaxx_calls_total.*15640/ { print $NF }'
}

# mount_9p_alone CACHE: on 9p-CACHE.
mount_9p_alone()
{
	use p9rdma drop_in=0
	mount_for_now "$work/9p-$1" -t 9p "$server" \
		-o "trans=p9rdma,port=15640,msize=1048600,cache=$1"
}
