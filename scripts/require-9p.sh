#!/bin/sh
# SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
# Usage: require-9p.sh KDIR
# If that kernel can have no p9rdma.ko, says what it lacks, and fails.

refuse()
{
	echo "rdmaxx builds no p9rdma.ko, as this kernel has no $*."
	exit 1
}

grep -sq '^CONFIG_NET_9P=' "$1/include/config/auto.conf" || refuse CONFIG_NET_9P
[ ! -e "$1/Module.symvers" ] || grep -qw folio_wait_writeback "$1/Module.symvers" ||
	refuse folios
