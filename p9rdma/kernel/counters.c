// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/* What /sys/module/p9rdma shows, and the tracepoints' code. */
#include "adaptor.h"

#define CREATE_TRACE_POINTS
#include "trace.h"

#define RDMAXX_OBJECTS "mounts"
#define RDMAXX_OBJECT struct p9rdma_mount
#define RDMAXX_COUNTERS P9RDMA_COUNTERS
#define RDMAXX_GAUGES P9RDMA_GAUGES
#define RDMAXX_TOTALS P9RDMA_TOTALS
#define RDMAXX_CAUSES P9RDMA_ERRORS
#define RDMAXX_STAT(name) p9rdma_stat_##name
#define RDMAXX_DEPTH(mount, depth) p9rdma_depth((mount)->session, depth)

/* clang-format off */
#define RDMAXX_ATTRS(X) \
	X(peer, "%pISpc", &object->cm.addr) \
	X(device, "%s", object->device) \
	X(msize, "%u", object->ops->msize(object)) \
	X(inline_size, "%u", object->info.inline_size) \
	X(credits, "%u", object->info.credits) \
	X(window, "%u", object->info.window) \
	X(extended, "%d", object->info.extended) \
	X(resumes, "%d", object->info.resumes) \
	X(reconnecting_ms, "%u", p9rdma_outage_ms(object)) \
	X(reconnect_cause, "%s", READ_ONCE(object->outage_start) ? \
	  rdmaxx_error_text(READ_ONCE(object->outage_cause)) : "")
/* clang-format on */

#include <common/kernel/counters.c>

void p9rdma_count(struct p9rdma_mount *mount, enum p9rdma_counter counter,
		  s64 amount)
{
	rdmaxx_stats_add(&mount->stats, counter, amount);
}

void p9rdma_time(struct p9rdma_mount *mount, enum rdmaxx_stage stage, u64 us)
{
	rdmaxx_stats_time(&mount->stats, stage, us);
}

void p9rdma_count_error(struct p9rdma_mount *mount, enum rdmaxx_error cause)
{
	trace_rdmaxx_9p_error(mount->stats.id, cause);
	rdmaxx_stats_error(&mount->stats, cause);
}
