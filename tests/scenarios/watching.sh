# SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
# shellcheck shell=bash disable=SC2016 # the dollars in quotes are jq's
# One guest, as server and client. What sysfs, the tracepoints and rdmaxx-stat
# show of NFS connections and 9P mounts, and that --check's fixes work.
# uses: svcrdma p9rdma
# runs-on: stock/mlx5
# soak-on: debug/mlx5

. tests/guest/9p.sh
. tests/guest/tracing.sh

local_conf=/etc/modprobe.d/rdmaxx-local.conf
trap 'rm -f $local_conf /etc/fstab; : >/etc/exports' EXIT

# shows FILTER: it is true of a report.
shows()
{
	rdmaxx-stat --json | jq -e ".modules | $1" >/dev/null
}

# run_fixes TOPIC...: those that --check gives, of which there must be some.
run_fixes()
{
	rdmaxx-stat --check >/tmp/check || true
	cat /tmp/check
	grep -A1 -E "^\w+ +($(IFS='|' && echo "$*")): " /tmp/check |
		sed -n 's/^ *fix: //p' | grep . >/tmp/fixes && bash -ex /tmp/fixes
}

# The in-tree modules came first, and one of them is serving.
fails 1 rdmaxx-stat
echo "$server /9p 9p trans=rdma,aname=$export_dir" >/etc/fstab
modprobe -a rpcrdma 9pnet_rdma
start_nfsd
fails 1 rdmaxx-stat --check
run_fixes install
printf 'options svcrdma max_bc_requests=4 \\\n\tmax_req_size=2000\n' >>$local_conf
fails 1 rdmaxx-stat --check
run_fixes transport
fails 1 grep nfsd /tmp/fixes
run_fixes parameter
grep -x 'options svcrdma max_bc_requests=4 [\]' $local_conf
run_fixes transport
echo "$export_dir *(rw,async,no_root_squash,no_subtree_check,fsid=1)" >/etc/exports
exportfs -ua
pkill -KILL -x rpc.mountd
eventually 20 fails 1 pgrep -x rpc.mountd
fails 1 rdmaxx-stat --check
run_fixes exports
grep -c . /tmp/fixes | grep -x 2
echo 20 >/proc/sys/sunrpc/svc_rdma/max_requests
run_fixes sysctl
rdmaxx-stat --check --json | jq -e '.ready and
	all(.checks[]; .status != "warning" or .topic == "memlock" or
		(.text | test("relies on .secure")))'
end_grace /proc/fs/nfsd/v4_end_grace

# A reader all along, as directories come and go.
start_tracing rdmaxx_svcrdma rdmaxx_p9rdma
rdmaxx-stat --json 0.2 >/tmp/reports &
reader=$!
serve_export
mount_nfs vers=3 /mnt
mount_ours "aname=$export_dir" /9p
mount_9p "aname=$export_dir,msize=65536,sq=4" /9p-idle
dd if=/dev/zero of=/mnt/a bs=256k count=1 oflag=direct status=none
dd if=/dev/zero of=/9p/b bs=100k count=3 status=none
mount_fails ECONNREFUSED "$server" port=1 refused

eventually 30 shows '.p9rdma | (.mounts | map(.id)) == [1, 2] and
	.mounts[1].facts == { peer: "192.0.2.1:5640", device: "rdma0", extended: 1,
		msize: 65536, inline_size: 8192, credits: 34, window: 4, resumes: 1,
		reconnecting_ms: 0, reconnect_cause: "", mount_point: "/9p-idle" } and
	(.mounts | map(.counters.rdma_read_bytes)) == [307200, 0] and
	.total.counters.requests == (.mounts | map(.counters.requests) | add) and
	.total.gauges.connected == 2 and .total.errors == { refused: 1 }'
eventually 30 shows '.svcrdma.connections[-1] | .facts.device == "rdma0" and
	(.facts.peer | startswith("192.0.2.1:")) and .facts.credits == 20 and
	.counters.rdma_read_bytes == 262144 and .gauges.memory_bytes > 0'
grep -x 'gauges held_bytes memory_bytes pooled_bytes shared_receives' /sys/module/svcrdma/total/stat
grep '^gauges connected ' /sys/module/p9rdma/total/stat
rdmaxx-stat 0.1 2 | tee /tmp/table
grep -E '^1 +192.0.2.1:5640 +rdma0 +1 +1310(72|96) +8192 +34 +[0-9]+ +[0-9]+B +30.KiB' /tmp/table
grep -E '^[0-9]+ +192.0.2.1:[0-9]+ +rdma0 +4096/4096 +20 +[0-9]+ +25.KiB' /tmp/table
check "$(grep -cE ' (CALLS|REQUESTS)/s ' /tmp/table) == 3"
shows '.["p9rdmad/5640"] | (.sessions | map(.counters.rdma_read_bytes)) == [307200, 0] and
	(.total.stages | .service.sum_us > 0 and (.wire.buckets | add) == 3)'
shows 'all(.svcrdma, .p9rdma; .total.stages.service.sum_us > 0)'
echo "$server server.test" >>/etc/hosts
rdmaxx-stat --top --names 1 1 | tee /tmp/top
check "$(grep -cE '^(server.test +[12]|/9p +1|/9p-idle +1) ' /tmp/top) == 4"
mkdir -p /dev/pts
mount -t devpts devpts /dev/pts
(sleep 2; printf '>'; sleep 1; printf q) | script -qec 'rdmaxx-stat --top' /dev/null | grep 'by IN'
rdmaxx-stat --prometheus --output /tmp/rdmaxx.prom
grep -F 'rdmaxx_peer_connections{module="p9rdma",peer="192.0.2.1",mountpoint="/9p"} 1' /tmp/rdmaxx.prom
rdmaxx-stat --check

# A lost mount stays, with its cause, until it is unmounted.
mounts=/sys/module/p9rdma/mounts
stop_9p
eventually 30 shows '.p9rdma | .total.gauges.reconnecting == 2 and
	(.mounts[0].facts | .reconnecting_ms > 0 and (.reconnect_cause | test("refused")))'
echo 1 >/sys/module/p9rdma/parameters/reconnect_timeout_s
eventually 30 grep -qsx 1 $mounts/1/errors/gave_up
grep -x 0 $mounts/1/connected
rdmaxx-stat | grep 'trouble: mount_ended: p9rdma: /9p from'
eventually 30 grep -q '"msize":65536' /tmp/reports
eventually 30 grep -qsx 1 $mounts/2/errors/gave_up
serve_export
fails 1 rdmaxx-stat --check
run_fixes mount
rdmaxx-stat --check
umount /mnt /9p
stop_9p
eventually 30 shows '.svcrdma.connections + .p9rdma.mounts == [] and
	all(.[].total.gauges | del(.pooled_bytes)[]; . == 0)'
eventually 30 sh -c "head -n -1 /tmp/reports |
	jq -se 'any(.[].modules.p9rdma.gone[]?; . == 2)'"
kill $reader
wait $reader || check "$? == 143"
head -n -1 /tmp/reports | jq -se 'all(.version == 1)'

stop_tracing
traced 'rdmaxx_9p_mount: id=2 peer=192.0.2.1:5640 device=rdma0 credits=34 extended=1'
traced 'rdmaxx_9p_request: id=1 tag=[0-9]* type=118'
traced 'rdmaxx_9p_done: id=1 tag=[0-9]* data=102400 status=0'
traced 'rdmaxx_9p_error: id=3 cause=refused'
traced 'rdmaxx_9p_close: id=1'
# On iWARP a failed attempt can take a minute to end, so not in the mounter's task.
traced 'kworker.* rdmaxx_9p_close: id=3'
id=$(traced_id 'rdmaxx_svc_accept: .* peer=192.0.2.1:[0-9]* device=rdma0 credits=20')
traced "rdmaxx_svc_call: id=$id xid=.*"
traced "rdmaxx_svc_reply: id=$id xid=.*"
xid=$(grep -m1 'rdmaxx_svc_read: ' /tmp/trace | grep -o 'xid=\w*')
[[ $(grep -F "$xid" /tmp/trace | grep -o 'svc_\w*' | xargs) == \
	'svc_receive svc_read svc_read_done svc_call svc_reply svc_send svc_send_done' ]]
traced "rdmaxx_svc_close: id=$id"
