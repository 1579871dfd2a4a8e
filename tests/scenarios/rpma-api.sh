# SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
# shellcheck shell=bash
# One guest. Our librpma is at both ends, of the tests and then of the example.
# runs-on: stock/mlx5 debug/siw stock/rxe
# soak-on: debug/mlx5
# soak-on: arm64-4k/card arm64-64k/siw

. tests/guest/checks.sh

export LD_LIBRARY_PATH=/rdmaxx/lib
trap 'kill $(jobs -p) 2>/dev/null || true; rm -f /tmp/example.log' EXIT

tolerate wrong-remote-keys
SERVER=$server rpma-pair /rdmaxx/lib /rdmaxx/lib rpma-test --gtest_color=no

# siw overlooks a message that arrives before its accept has returned, so do not
# let the client overtake the server.
example=(timeout 120 taskset -c 0)
for address in "$server" "$server6"; do
	: >/tmp/example.log
	"${example[@]}" chrt --fifo 1 rpma-example-server "$address" 7100 \
		2>/tmp/example.log &
	eventually 60 grep listening /tmp/example.log
	answers=$("${example[@]}" rpma-example-client "$address" 7100 one 'and two')
	[[ $answers == $'ONE\nAND TWO' ]]
	wait $!
done

# Nothing listens there now.
fails 'Connection (rejected|refused)' timeout 120 rpma-example-client "$server" 7100

# Without CAP_IPC_LOCK, root too may pin only so much.
for kib in 0 2; do
	fails "RLIMIT_MEMLOCK .ulimit -l. is $kib KiB" timeout 120 \
		setpriv --bounding-set -ipc_lock prlimit --memlock=$((kib << 10)) \
		rpma-example-server "$server" 7100
done
