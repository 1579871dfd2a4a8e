# SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
# shellcheck shell=bash
# One guest, as KDC, server and client. Each Kerberos flavour passes fio with
# verify. Wrapped data cannot be placed directly, so with krb5i and krb5p a large
# WRITE is a Long Call and a large READ a Long Reply.
# runs-on: stock/mlx5
# soak-on: debug/mlx5 debug/siw stock/mlx5-few-receives

. tests/guest/kerberos.sh
. tests/guest/crowds.sh

cat >/tmp/jobs.fio <<'EOT'
[global]
directory=/mnt/open
ioengine=psync
rw=write
direct=1
fallocate=none
verify=crc32c
verify_fatal=1
verify_state_save=0
unlink=1
thread
stonewall

[inline]
bs=301
size=1204

[around-the-inline-threshold]
bsrange=3001-4603
bs_unaligned=1
size=40k

[unaligned]
bs=70001
offset=1021
size=140002

[one-mebibyte]
bs=1m
size=1m
EOT

# rpc.gssd sets contexts up and takes them down over TCP.
calls_by_tcp()
{
	awk '$1 == "net" { print $4 }' /proc/net/rpc/nfsd
}

serve_a_crowd
# The mount must not outlive rpc.gssd.
trap 'pkill -KILL -x rude-nfs-client || true; umount -f /mnt || true
	stop_kerberos; export_as sec=sys' EXIT
start_kerberos
export_as sec=krb5:krb5i:krb5p
install -d -m 777 "$export_dir/open"

# The slow kernel takes one version on each fabric.
versions=(3 4.2)
[[ ! -e $kmemleak ]] || versions=(3)
[[ ${fabric:-} != siw ]] || versions=(4.2)

for version in "${versions[@]}"; do
	for flavour in krb5 krb5i krb5p; do
		mount_nfs "vers=$version,sec=$flavour"
		grep " /mnt .*,wsize=\(1048576\|4194304\),.*,proto=rdma,.*,sec=$flavour," /proc/mounts
		read=$(counter rdma_read_bytes) written=$(counter rdma_write_bytes)
		by_tcp=$(calls_by_tcp)
		fio --minimal /tmp/jobs.fio >/dev/null
		check "$(counter rdma_read_bytes) - $read > (1 << 20) + 140002"
		check "$(counter rdma_write_bytes) - $written > (1 << 20) + 140002"
		check "$(calls_by_tcp) - $by_tcp <= 2"
		umount /mnt
	done
done
served_cleanly

# A READ waits for the cap, while more calls than the sequence window holds are
# made. The stalled client speaks sec=sys, and cannot stall on iWARP.
export_as sec=sys:krb5:krb5i:krb5p
if [[ ${fabric:-} != siw ]]; then
	mount_nfs vers=3,sec=krb5
	exec 4</mnt/file
	cap=$(</sys/module/svcrdma/parameters/max_held_kb)
	tune max_held_kb 64
	start_rude stall 1
	staller=$!
	eventually 60 holds 'held_bytes > 0'
	accepted=$(counter connections_accepted) waits=$(counter cap_waits)
	cmp "$export_dir/file" <&4 &
	reader=$!
	eventually 60 holds "cap_waits > $waits"
	calls=$(counter calls) waits=$(counter cap_waits)
	# shellcheck disable=SC2046 # a list
	stat -f $(yes /mnt | head -n 200) >/dev/null &
	eventually 60 holds "calls >= $calls + 200 || calls > $calls + 20 && cap_waits > $waits"
	kill $staller
	wait $reader
	wait $!
	holds "connections_accepted == $accepted"
	exec 4<&-
	umount /mnt
	tune max_held_kb "$cap"
else
	skip 'a call that waits for the cap: no client can stall on iWARP'
fi

# Our own client sets its contexts up over RDMA. If rpc.svcgssd is slow, nfsd
# defers that call and closes the connection, and then has a call to let go of.
pkill -STOP -x rpc.svcgssd
fails 1 wire-test --gtest_filter='*.gss_fields*' >/tmp/transcript
grep 'the connection was closed' /tmp/transcript
pkill -CONT -x rpc.svcgssd
results_are_as_tabled ours -F .gss_
wire-test --gtest_color=no --gtest_filter='Gss.*' | tee /tmp/transcript
if [[ $(uname -r) != 6.* ]] && grep 'nfsd lost its place' /tmp/transcript; then
	skip 'a second WRITE under krb5p: this nfsd fails it, with rpcrdma too'
else
	grep -F '[  PASSED  ] 1 test' /tmp/transcript
fi
