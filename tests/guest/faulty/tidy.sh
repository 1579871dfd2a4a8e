# SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
# shellcheck shell=bash
# For harness.sh: nothing is left of error.sh.

. tests/guest/checks.sh

fails 1 pgrep -x sleep
