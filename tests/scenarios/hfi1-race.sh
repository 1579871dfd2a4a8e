# SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
# shellcheck shell=bash
# Threads race register, free, munmap, fork and exit, while packets arrive.
# runs-on: debug/compare

. scripts/guest/hfi1.sh
trap unload_model EXIT

race 6
