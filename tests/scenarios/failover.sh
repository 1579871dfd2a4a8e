# SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
# shellcheck shell=bash
# One guest, as server and client. A bond fails over and takes another hardware
# address, so the connection manager reports an address change: to idle connections,
# to others in mid-WRITE, and to a listener that is bound to the bond's address. That
# listener also outlasts its device.
#
#   rdma1 on bond0, 198.51.100.1: left, then right
#
# runs-on: stock/rxe
# Not on 6.1, whose nfsd cannot listen on one address:
# soak-on: stock-7.3/rxe

. tests/guest/bond.sh
. tests/guest/crowds.sh

# listen_on ADDRESS: NFSD_CMD_LISTENER_SET, which Debian 12 has no tool for.
listen_on()
{
	# shellcheck disable=SC2016 # for perl
	perl -MSocket -e '
		sub attr { pack "SSa*x!4", 4 + length $_[1], @_ }
		my $body = pack("CCS", 6, 1, 0) . attr(0x8001,
			attr(1, pack_sockaddr_in(20050, inet_aton $ARGV[1])) . attr(2, "rdma\0"));
		socket my $s, 16, SOCK_RAW, 16 or die $!;
		syswrite $s, pack("LSSLL", 16 + length $body, hex $ARGV[0], 5, 1, 0) . $body;
		sysread $s, my $answer, 4096;
		$! = -unpack("x16l", $answer) and die "cannot listen: $!\n"' \
		"$(genl ctrl get name nfsd | awk '$1 == "ID:" { print $2 }')" "$1"
}

is_listening()
{
	rdma resource show cm_id | grep "LISTEN.* $server:20050"
}

server=198.51.100.1
add_bond $server

load_modules
listen_on $server
rpc.nfsd 4
end_grace /proc/fs/nfsd/v4_end_grace
head -c 256k /dev/urandom | tee /tmp/file >"$export_dir/file"

# Not the kernel's client, which may never let go of the device afterwards;
# failover-io has it in another guest.
export SERVER=$server PORT=20050
hold_crowd
start_rude crowd 3
idle=$!
start_rude stall 2
eventually 60 holds 'rdma_read_bytes == 4 * 256 << 10'

# The server leaves the idle ones alone. The others end, and hold nothing.
ip link set bond0 type bond active_slave right
logged 'RDMA CM addr change for ndev bond0'
tune stall_timeout_ms 1000
eventually 60 holds 'held_bytes == 0 && connections_accepted - connections_closed == 3'
tune stall_timeout_ms 60000
kill -KILL $idle $! || true
wait $idle $! || true

# Some of these find the core between dropping the bond's GIDs and adding them.
for _ in {1..20}; do
	printf 'link set bond0 type bond active_slave %s\n' left right
done | ip -batch -
eventually 60 is_listening

# Before any mount, as the disconnects may have left rxe unable to connect.
rdma link delete rdma1
eventually 60 logged "svcrdma: waiting to listen on $server:20050"
rdma link add rdma1 type rxe netdev bond0
eventually 60 is_listening
eventually 60 logged "svcrdma: listening on $server:20050 again"

mount_nfs vers=4.2,port=20050
cmp /tmp/file /mnt/file
verify_io --direct=1 --bs=256k --size=1m

umount /mnt
eventually 60 nothing_is_held
# nfsd is then stopped while its listener waits.
remove_bond
