# SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
# shellcheck shell=bash disable=SC2034,SC2154 # the variables are prepare_guest's
# The card, with four CPUs and memory for thousands of connections.

. "$top/scripts/guest/machines/card.sh"

memory=6G
[[ ${link_role:-} == client ]] || cpus=4
