# SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
# shellcheck shell=bash
# Sourced in a guest: many connections and rude ones, and what they cost.

. tests/guest/wire.sh

# tune PARAMETER VALUE
tune()
{
	echo "$2" >"/sys/module/svcrdma/parameters/$1"
}

# holds 'EXPRESSION': arithmetic on counters, by name. A missing one is fatal.
holds()
{
	local - name value
	set +x

	for name in ${1//[^a-z_]/ }; do
		value=$(counter "$name") || exit
		local "$name=$value"
	done
	(($1))
}

# sized STOCK DEBUG: the second if this is the slow kernel.
sized()
{
	[[ -e $kmemleak ]] && echo "$2" || echo "$1"
}

# Those that read /tmp/hold stay until dismiss_crowd.
hold_crowd()
{
	rm -f /tmp/hold
	mkfifo /tmp/hold
	exec 5<>/tmp/hold
	trap 'pkill -KILL -f "^(rude-nfs-client|many-nfs-clients) " || true' EXIT
}

serve_a_crowd()
{
	head -c 256k /dev/urandom >"$export_dir/file"
	serve
	hold_crowd
}

# start_rude MANNER COUNT: in the background. Returns once all have connected.
start_rude()
{
	: >/tmp/ready
	PATIENCE_S=600 rude-nfs-client "$1" "$2" file </tmp/hold >/tmp/ready 5>&- &
	eventually 300 sh -c "grep -q ready /tmp/ready || ! kill -0 $!"
	grep -q ready /tmp/ready
}

dismiss_crowd()
{
	exec 5>&-
}

nothing_is_held()
{
	holds 'connections_accepted == connections_closed' &&
		holds 'held_bytes == 0 && memory_bytes == 0'
}

# nfsd has threads, and they sleep in neither the transport nor a call.
threads_are_free()
{
	local pids pid

	pids=$(pgrep -x nfsd) || return
	for pid in $pids; do
		grep -q svc_recv "/proc/$pid/stack" || return
		fails 1 grep -qE 'svcrdma|svc_process' "/proc/$pid/stack" || return
	done
}

# All that is neither free, a cache, nor a process's: slabs, pages and vmalloc.
kernel_kb()
{
	awk '/^MemTotal:/ { kb += $2 }
		/^(MemFree|Active|Inactive|Unevictable|SReclaimable):/ { kb -= $2 }
		$1 == "count:" { kb -= 4 * $2 }
		END { print kb }' /proc/meminfo /proc/zoneinfo
}

# The slab allocator keeps freed objects for each CPU, and Linux 7 keeps megabytes.
settled_kernel_kb()
{
	tee /sys/kernel/slab/*/shrink <<<1 >/dev/null
	kernel_kb
}

# After a first few connections have filled whatever is filled only once.
note_baseline()
{
	rude-nfs-client churn 8 file
	eventually 60 nothing_is_held
	baseline_kb=$(settled_kernel_kb)
	baseline_objects=$(rdma resource show)
}

# KASAN keeps freed memory aside, so on that kernel kmemleak judges instead.
is_at_baseline()
{
	nothing_is_held && [[ $(rdma resource show) == "$baseline_objects" ]] &&
		{ [[ -e $kmemleak ]] || (($(settled_kernel_kb) - baseline_kb < 4096)); }
}

returns_to_baseline()
{
	local status=0

	eventually 60 is_at_baseline || status=$?
	echo "the kernel has $(($(kernel_kb) - baseline_kb)) KiB more than it had"
	rdma resource show
	return $status
}
