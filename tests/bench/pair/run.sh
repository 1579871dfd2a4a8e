#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
# Usage: run.sh SUITE KERNEL/FABRIC|hosts DIRECTORY ROUNDS
# Runs a suite here, which gives orders to an agent on a server and one on a
# client. Leaves what it measured in the directory, for tests/bench/report.

. "$(dirname "$0")/../../../scripts/guest/common.sh"
cd "$top"

pair=tests/bench/pair
suite=$1 target=$2 run=$3 rounds=$4
read -ra counted < <(sed -n 's/^# counted: \(none\)\?//p' "tests/bench/suites/$suite.sh")
deadline=$((SECONDS + ${LIMIT_S:-3600}))
. tests/bench/pair/agents.sh

# Either sets server, client, scale and cost, and defines start_machines,
# stop_machines, prepare_counting, start_counting, stop_counting and collect.
if [[ $target == hosts ]]; then
	. tests/bench/pair/hosts.sh
else
	. tests/bench/pair/guests.sh
fi
. tests/bench/pair/suite.sh

touch "$run/samples"
echo 'starting' >"$run/orders.log"
trap stop_machines EXIT
start_machines
on server set_addresses "$server" "$client"
on client set_addresses "$server" "$client"
about suite "$suite"
about baseline in-tree
about tcp TCP
about floor 'bare verbs'
about machines "$target"
about kernel "$(on server uname -r)"
# shellcheck source=/dev/null
. "tests/bench/suites/$suite.sh"
collect
