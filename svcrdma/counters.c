// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/* What /sys/module/svcrdma shows. */
#include "adaptor.h"

#define RDMAXX_OBJECTS "connections"
#define RDMAXX_OBJECT struct svcrdma_xprt
#define RDMAXX_COUNTERS(X)
#define RDMAXX_GAUGES(X)
#define RDMAXX_TOTALS SVCRDMA_COUNTERS
#define RDMAXX_STAT(name) svcrdma_stat_##name
#define RDMAXX_FACTS(X)
#define RDMAXX_CAUSES(X)
#include <adaptor/counters.c>

void svcrdma_count(enum svcrdma_counter counter, u32 amount)
{
	rdmaxx_stats_add(NULL, counter, amount);
}
