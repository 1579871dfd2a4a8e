# SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
# shellcheck shell=bash
# One guest, whose ten addresses are ten clients. rdmaxx-stat tells five troubles
# from each other and from health, and Troubleshooting's line finds a slow call.
# A client keeps the server busy only if it has a CPU of its own.
# runs-on: stock/mlx5
# soak-on: debug/mlx5-smp

. tests/guest/crowds.sh
. tests/guest/netem.sh

hosts=(192.0.2.{11..20})
loads=()

# The troubles in two reports running. The first of the three has no rates.
diagnose()
{
	rdmaxx-stat --top -m svcrdma 1.5 3 >/tmp/top
	cat /tmp/top
	named=$(sed '1,/^total/d' /tmp/top | sed -n 's/^trouble: \(\w*\):.*/\1/p' | xargs)
}

is_healthy()
{
	diagnose
	[[ ! $named ]]
}

# comes_to_name TROUBLE: in both reports. Until then, none may name any other.
comes_to_name()
{
	local deadline=$((SECONDS + 60))

	while :; do
		diagnose
		[[ $named != "$1 $1" ]] || break
		[[ $named == ?($1) ]]
		check "SECONDS < deadline"
	done
}

# load 'HOST...' FIO-OPTION...
load()
{
	local host jobs=()

	for host in $1; do
		jobs+=(--name=job --filename="/run/$host/$host")
	done
	fio --direct=1 --ioengine=psync --rw=read --bs=4k --size=256k --thread \
		--time_based --runtime=600 --minimal "${@:2}" "${jobs[@]}" >/dev/null &
	loads+=($!)
}

end_loads()
{
	kill -KILL "${loads[@]}"
	wait "${loads[@]}" || true
	loads=()
}

clean()
{
	fsfreeze --unfreeze / || true
	pkill -KILL -x fio || true
	pkill -KILL -f '^rude-nfs-client ' || true
	export_as secure
	eventually 60 umount -a -t nfs
	ip address flush dev net0 to 192.0.2.8/29
	ip address flush dev net0 to 192.0.2.16/29
}

serve_a_crowd
trap clean EXIT
for host in "${hosts[@]}"; do
	ip address add "$host/32" dev net0
	cp "$export_dir/file" "$export_dir/$host"
	server=$host mount_nfs vers=3 "/run/$host"
done
is_healthy

load "${hosts[*]}" --thinktime=300ms
eventually 60 holds 'calls > 150'
is_healthy
check "$(grep -cE '^192.0.2.(1[1-9]|20) +1 +[1-9]' /tmp/top) == 30"

load 192.0.2.13 --numjobs=24 --bs=64k
comes_to_name greedy_client
grep 'greedy_client: svcrdma: 192.0.2.13 ' /tmp/top
grep -A1 '^total' /tmp/top | tail -n 1 | grep '^192.0.2.13 '
end_loads

start_rude deaf 1
comes_to_name stalled_client
grep "stalled_client: svcrdma: $server " /tmp/top
pkill -f '^rude-nfs-client '
eventually 60 holds 'connections_accepted - connections_closed == 10'

load "${hosts[*]::3}" --bs=64k --thinktime=50ms
lose 2%
comes_to_name lossy_link
lost_some
end_loads
# A call on each connection outlasts whatever must still be sent again there.
for host in "${hosts[@]::3}"; do
	stat -f "/run/$host"
done

export_as sync
rpc.nfsd 1
load "${hosts[*]}" --rw=write --sync=1
comes_to_name few_threads
grep 'nfsd has 1 thread$' /tmp/top
rpc.nfsd 8

[[ -e $kmemleak ]] || {
	mount -t tracefs tracefs /sys/kernel/tracing || true
	rm -f /tmp/perf.data
	perf record -a -o /tmp/perf.data -e rdmaxx_svcrdma:rdmaxx_svc_send_done \
		--filter 'age_us > 2000000' --no-buildid --synth=no &
	perf=$!
	eventually 30 test -s /tmp/perf.data
}
fsfreeze --freeze /
comes_to_name slow_storage
rdmaxx-stat | grep 'slow_storage: svcrdma: .* 8 calls'
rdmaxx-stat --prometheus >/tmp/metrics
fsfreeze --unfreeze /
grep -x 'rdmaxx_depth{module="svcrdma",stage="service"} 8' /tmp/metrics
grep -x 'rdmaxx_depth{module="svcrdma",stage="queue"} 2' /tmp/metrics
end_loads
eventually 30 is_healthy
[[ -e $kmemleak ]] || {
	kill -INT "$perf"
	wait "$perf" || true
	perf script -i /tmp/perf.data -F trace | sort -t= -k4 -rn | head | tee /tmp/slowest
	check "$(grep -cE 'xid=0x[0-9a-f]{8} age_us=[0-9]{7,}$' /tmp/slowest) >= 8"
}
