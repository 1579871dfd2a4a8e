// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/* What /sys/module/p9rdma shows. */
#include "adaptor.h"

#define RDMAXX_OBJECTS "mounts"
#define RDMAXX_OBJECT struct p9rdma_mount
#define RDMAXX_COUNTERS(X)
#define RDMAXX_GAUGES(X)
#define RDMAXX_TOTALS P9RDMA_COUNTERS
#define RDMAXX_STAT(name) p9rdma_stat_##name
#define RDMAXX_FACTS(X)
#define RDMAXX_CAUSES(X)
#include <adaptor/counters.c>

void p9rdma_count(enum p9rdma_counter counter, u32 amount)
{
	rdmaxx_stats_add(NULL, counter, amount);
}
