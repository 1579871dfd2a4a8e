// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/* What /sys/module/svcrdma shows, and the tracepoints' code. */
#include "adaptor.h"

#define CREATE_TRACE_POINTS
#include "trace.h"

#define RDMAXX_OBJECTS "connections"
#define RDMAXX_OBJECT struct svcrdma_xprt
#define RDMAXX_COUNTERS SVCRDMA_COUNTERS
#define RDMAXX_GAUGES SVCRDMA_GAUGES
#define RDMAXX_TOTALS SVCRDMA_TOTALS
#define RDMAXX_TOTAL_GAUGES SVCRDMA_TOTAL_GAUGES
#define RDMAXX_CAUSES SVCRDMA_ERRORS
#define RDMAXX_STAT(name) svcrdma_stat_##name
#define RDMAXX_DEPTH(xprt, depth) svcrdma_depth((xprt)->engine, depth)

/* clang-format off */
#define RDMAXX_ATTRS(X) \
	X(peer, "%s", object->svc.xpt_remotebuf) \
	X(device, "%s", object->device) \
	X(credits, "%u", object->params.credits) \
	X(callback_credits, "%u", object->params.callback_credits) \
	X(call_inline, "%u", object->params.call_inline) \
	X(reply_inline, "%u", object->params.reply_inline) \
	X(shares_receives, "%u", object->params.shares_receives)
/* clang-format on */

#include <common/kernel/counters.c>

void svcrdma_count(struct svcrdma_xprt *xprt, enum svcrdma_counter counter,
		   long amount)
{
	rdmaxx_stats_add(xprt ? &xprt->stats : NULL, counter, amount);
}

void svcrdma_time(struct svcrdma_xprt *xprt, enum rdmaxx_stage stage, u64 us)
{
	rdmaxx_stats_time(&xprt->stats, stage, us);
}

bool svcrdma_is_tracing(void)
{
	return trace_rdmaxx_svc_receive_enabled() ||
	       trace_rdmaxx_svc_read_enabled() ||
	       trace_rdmaxx_svc_read_done_enabled() ||
	       trace_rdmaxx_svc_write_enabled() ||
	       trace_rdmaxx_svc_send_enabled() ||
	       trace_rdmaxx_svc_send_done_enabled();
}

void svcrdma_trace(struct svcrdma_xprt *xprt, enum svcrdma_step step, u32 xid,
		   u64 value)
{
	switch (step) {
	case SVCRDMA_RECEIVE:
		trace_rdmaxx_svc_receive(xprt, xid, value);
		break;
	case SVCRDMA_READ:
		trace_rdmaxx_svc_read(xprt, xid, value);
		break;
	case SVCRDMA_READ_DONE:
		trace_rdmaxx_svc_read_done(xprt, xid, value);
		break;
	case SVCRDMA_WRITE:
		trace_rdmaxx_svc_write(xprt, xid, value);
		break;
	case SVCRDMA_SEND:
		trace_rdmaxx_svc_send(xprt, xid, value);
		break;
	case SVCRDMA_SEND_DONE:
		trace_rdmaxx_svc_send_done(xprt, xid, value);
		break;
	}
}

u64 svcrdma_total(enum svcrdma_counter counter)
{
	return sum_values(total_values, counter);
}

void svcrdma_count_error(struct svcrdma_xprt *xprt, enum rdmaxx_error cause)
{
	trace_rdmaxx_svc_error(xprt ? xprt->stats.id : 0, cause);
	rdmaxx_stats_error(xprt ? &xprt->stats : NULL, cause);
}
