// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/* This module's copy of what it needs from common/. */
#define RDMAXX_LOCKS_IN_SOFTIRQ 1

#include <common/base.c>
#include <common/broken.c>
#include <common/device.c>
#include <common/dma.c>
#include <common/error.c>
#include <common/faults.c>
#include <common/qp.c>
#include <common/rq.c>
#include <common/rw.c>
