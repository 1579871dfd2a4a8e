# SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
# shellcheck shell=bash
# What it costs the server that a 9P mount can resume, while nothing fails.
# bench-on: stock/card
# counted: server

about title '9P server, resuming'
. tests/bench/pair/resuming.sh
