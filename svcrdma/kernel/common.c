// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/* This module's copy of what it needs from common/kernel/. */
#define RDMAXX_LOCKS_IN_SOFTIRQ 1

#include <common/kernel/base.c>
#include <common/kernel/broken.c>
#include <common/kernel/device.c>
#include <common/kernel/dma.c>
#include <common/kernel/error.c>
#include <common/kernel/faults.c>
#include <common/kernel/qp.c>
#include <common/kernel/rq.c>
#include <common/kernel/rw.c>
#include <common/kernel/xdr.c>
