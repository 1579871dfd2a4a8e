# SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
# shellcheck shell=bash
# What it costs the client that a 9P mount can resume, while nothing fails.
# bench-on: stock/card
# counted: client

about title '9P client, resuming'
. tests/bench/pair/resuming.sh
