/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/* Tracepoints. Each names its mount as /sys/module/p9rdma/mounts does. */
#undef TRACE_SYSTEM
#define TRACE_SYSTEM rdmaxx_p9rdma

#if !defined(P9RDMA_TRACE_H) || defined(TRACE_HEADER_MULTI_READ)
#define P9RDMA_TRACE_H

#include <linux/inet.h>
#include <linux/tracepoint.h>

#include <common/kernel/error.h>

#include "adaptor.h"

/* clang-format off */
TRACE_EVENT(rdmaxx_9p_mount,
	TP_PROTO(const struct p9rdma_mount *mount),
	TP_ARGS(mount),
	TP_STRUCT__entry(
		__field(u64, id)
		__array(char, peer, INET6_ADDRSTRLEN + sizeof("[]:65535"))
		__array(char, device, IB_DEVICE_NAME_MAX)
		__field(u32, credits)
		__field(bool, extended)
	),
	TP_fast_assign(
		__entry->id = mount->stats.id;
		snprintf(__entry->peer, sizeof(__entry->peer), "%pISpc",
			 &mount->cm.addr);
		memcpy(__entry->device, mount->device, IB_DEVICE_NAME_MAX);
		__entry->credits = mount->info.credits;
		__entry->extended = mount->info.extended;
	),
	TP_printk("id=%llu peer=%s device=%s credits=%u extended=%d",
		  __entry->id, __entry->peer, __entry->device,
		  __entry->credits, __entry->extended)
);

TRACE_EVENT(rdmaxx_9p_close,
	TP_PROTO(const struct p9rdma_mount *mount),
	TP_ARGS(mount),
	TP_STRUCT__entry(__field(u64, id)),
	TP_fast_assign(__entry->id = mount->stats.id;),
	TP_printk("id=%llu", __entry->id)
);

/* The tag is the 9P core's, as in its own events, and not that on the wire. */
TRACE_EVENT(rdmaxx_9p_request,
	TP_PROTO(const struct p9rdma_mount *mount, u16 tag, u8 type),
	TP_ARGS(mount, tag, type),
	TP_STRUCT__entry(
		__field(u64, id)
		__field(u16, tag)
		__field(u8, type)
	),
	TP_fast_assign(
		__entry->id = mount->stats.id;
		__entry->tag = tag;
		__entry->type = type;
	),
	TP_printk("id=%llu tag=%u type=%u", __entry->id, __entry->tag,
		  __entry->type)
);

TRACE_EVENT(rdmaxx_9p_done,
	TP_PROTO(const struct p9rdma_mount *mount, u16 tag, u32 data, int status),
	TP_ARGS(mount, tag, data, status),
	TP_STRUCT__entry(
		__field(u64, id)
		__field(u32, data)
		__field(int, status)
		__field(u16, tag)
	),
	TP_fast_assign(
		__entry->id = mount->stats.id;
		__entry->data = data;
		__entry->status = status;
		__entry->tag = tag;
	),
	TP_printk("id=%llu tag=%u data=%u status=%d", __entry->id,
		  __entry->tag, __entry->data, __entry->status)
);

RDMAXX_ERROR_EVENT(rdmaxx_9p_error);

#endif /* P9RDMA_TRACE_H */

#undef TRACE_INCLUDE_PATH
#define TRACE_INCLUDE_PATH p9rdma/kernel
#define TRACE_INCLUDE_FILE trace
/* clang-format on */
#include <trace/define_trace.h>
