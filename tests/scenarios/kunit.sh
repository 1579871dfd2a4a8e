# SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
# shellcheck shell=bash
# The suites in kunit/, as C++ built by kbuild and run under KASAN and UBSAN.
# runs-on: debug/plain

. tests/guest/checks.sh

modprobe rdmaxx_kunit
dmesg --notime >/tmp/results
rmmod rdmaxx_kunit

# Loading succeeds whatever the results. Every case in the sources must have run.
fails 1 grep 'not ok' /tmp/results
check "$(grep -cE '^ +ok [0-9]+ \w+\.\w+$' /tmp/results) == $(cat /rdmaxx/kunit/*_test.cpp | grep -c '^TEST(')"
grep -E '^ok [0-9]+ runs$' /tmp/results
