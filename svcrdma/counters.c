// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/* /sys/module/svcrdma/counters */
#include "boundary.h"

#define RDMAXX_COUNTERS SVCRDMA_COUNTERS
#include <adaptor/counters.c>

void svcrdma_count(enum svcrdma_counter counter, u32 amount)
{
	this_cpu_add(counters[counter], amount);
}
