# SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
# shellcheck shell=bash
# One guest. The in-tree server does as Documentation/reference/conformance.md says. The
# cases that make its kernel warn or crash are left out.
# soak-on: stock/rxe

. tests/guest/kerberos.sh
. tests/guest/wire.sh

trap 'stop_kerberos; export_as sec=sys' EXIT
start_kerberos
export_as sec=sys:krb5:krb5i:krb5p
modprobe rpcrdma
start_nfsd
fails 1 test -d /sys/module/svcrdma
PATIENCE_S=10 results_are_as_tabled in-tree -E ' (yes|no)$'
