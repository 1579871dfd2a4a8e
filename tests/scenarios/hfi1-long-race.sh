# SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
# shellcheck shell=bash
# hfi1-race, for five minutes and on two CPUs. The debug kernel checks more, and
# the stock one gets through far more calls.
# soak-on: debug/race stock/race

. scripts/guest/hfi1.sh
trap unload_model EXIT

race 300
