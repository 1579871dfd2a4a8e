// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/* /sys/module/p9rdma/counters */
#include "boundary.h"

#define RDMAXX_COUNTERS P9RDMA_COUNTERS
#include <adaptor/counters.c>

void p9rdma_count(enum p9rdma_counter counter, u32 amount)
{
	this_cpu_add(counters[counter], amount);
}
