# SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
# shellcheck shell=bash disable=SC2034,SC2154 # the variables are prepare_guest's
# The hfi1 machine, with its driver also as hfi1_ours.ko and hfi1_in_tree.ko.

. "$top/scripts/guest/machines/hfi1.sh"

"$top/scripts/guest/hfi1-source.sh" "$name" >/dev/null # which cannot be fetched in there
at_one_path "$top/tests/hfi1/compare-modules.sh" "$name" "$top/build/$name-compare"
modules=("$top/build/$name-compare"/*/*.ko)
