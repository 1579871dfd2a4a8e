# SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
# shellcheck shell=bash
# For harness.sh: this never ends.
# limit: 5
echo last words
sleep infinity
