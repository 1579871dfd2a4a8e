# SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
# shellcheck shell=bash
# hfi1-race, for five minutes and on two CPUs.
# soak-on: debug/race

. scripts/guest/hfi1.sh
trap unload_model EXIT

race 300
