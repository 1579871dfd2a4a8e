/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/* Tracepoints. Each names its connection as /sys/module/svcrdma does. */
#undef TRACE_SYSTEM
#define TRACE_SYSTEM rdmaxx_svcrdma

#if !defined(SVCRDMA_TRACE_H) || defined(TRACE_HEADER_MULTI_READ)
#define SVCRDMA_TRACE_H

#include <linux/tracepoint.h>

#include <common/kernel/error.h>

#include "adaptor.h"

/* clang-format off */
TRACE_EVENT(rdmaxx_svc_accept,
	TP_PROTO(const struct svcrdma_xprt *xprt),
	TP_ARGS(xprt),
	TP_STRUCT__entry(
		__field(u64, id)
		__array(char, peer, INET6_ADDRSTRLEN + sizeof("[]:65535"))
		__array(char, device, IB_DEVICE_NAME_MAX)
		__field(u32, credits)
	),
	TP_fast_assign(
		__entry->id = xprt->stats.id;
		strscpy_pad(__entry->peer, xprt->svc.xpt_remotebuf,
			    sizeof(__entry->peer));
		memcpy(__entry->device, xprt->device, IB_DEVICE_NAME_MAX);
		__entry->credits = xprt->params.credits;
	),
	TP_printk("id=%llu peer=%s device=%s credits=%u", __entry->id,
		  __entry->peer, __entry->device, __entry->credits)
);

TRACE_EVENT(rdmaxx_svc_close,
	TP_PROTO(const struct svcrdma_xprt *xprt),
	TP_ARGS(xprt),
	TP_STRUCT__entry(__field(u64, id)),
	TP_fast_assign(__entry->id = xprt->stats.id;),
	TP_printk("id=%llu", __entry->id)
);

DECLARE_EVENT_CLASS(rdmaxx_svc_message,
	TP_PROTO(const struct svcrdma_xprt *xprt, const struct xdr_buf *xdr),
	TP_ARGS(xprt, xdr),
	TP_STRUCT__entry(
		__field(u64, id)
		__field(u32, xid)
		__field(u32, length)
	),
	TP_fast_assign(
		__entry->id = xprt->stats.id;
		__entry->xid = be32_to_cpup(xdr->head[0].iov_base);
		__entry->length = xdr->len;
	),
	TP_printk("id=%llu xid=0x%08x length=%u", __entry->id, __entry->xid,
		  __entry->length)
);

DEFINE_EVENT(rdmaxx_svc_message, rdmaxx_svc_call,
	TP_PROTO(const struct svcrdma_xprt *xprt, const struct xdr_buf *xdr),
	TP_ARGS(xprt, xdr)
);

DEFINE_EVENT(rdmaxx_svc_message, rdmaxx_svc_reply,
	TP_PROTO(const struct svcrdma_xprt *xprt, const struct xdr_buf *xdr),
	TP_ARGS(xprt, xdr)
);

DEFINE_EVENT(rdmaxx_svc_message, rdmaxx_svc_callback,
	TP_PROTO(const struct svcrdma_xprt *xprt, const struct xdr_buf *xdr),
	TP_ARGS(xprt, xdr)
);

DECLARE_EVENT_CLASS(rdmaxx_svc_transfer,
	TP_PROTO(const struct svcrdma_xprt *xprt, u32 xid, u64 length),
	TP_ARGS(xprt, xid, length),
	TP_STRUCT__entry(
		__field(u64, id)
		__field(u64, length)
		__field(u32, xid)
	),
	TP_fast_assign(
		__entry->id = xprt->stats.id;
		__entry->length = length;
		__entry->xid = xid;
	),
	TP_printk("id=%llu xid=0x%08x length=%llu", __entry->id, __entry->xid,
		  __entry->length)
);

DEFINE_EVENT(rdmaxx_svc_transfer, rdmaxx_svc_receive,
	TP_PROTO(const struct svcrdma_xprt *xprt, u32 xid, u64 length),
	TP_ARGS(xprt, xid, length)
);

DEFINE_EVENT(rdmaxx_svc_transfer, rdmaxx_svc_read,
	TP_PROTO(const struct svcrdma_xprt *xprt, u32 xid, u64 length),
	TP_ARGS(xprt, xid, length)
);

DEFINE_EVENT(rdmaxx_svc_transfer, rdmaxx_svc_write,
	TP_PROTO(const struct svcrdma_xprt *xprt, u32 xid, u64 length),
	TP_ARGS(xprt, xid, length)
);

DEFINE_EVENT(rdmaxx_svc_transfer, rdmaxx_svc_send,
	TP_PROTO(const struct svcrdma_xprt *xprt, u32 xid, u64 length),
	TP_ARGS(xprt, xid, length)
);

DECLARE_EVENT_CLASS(rdmaxx_svc_completion,
	TP_PROTO(const struct svcrdma_xprt *xprt, u32 xid, u64 age_us),
	TP_ARGS(xprt, xid, age_us),
	TP_STRUCT__entry(
		__field(u64, id)
		__field(u64, age_us)
		__field(u32, xid)
	),
	TP_fast_assign(
		__entry->id = xprt->stats.id;
		__entry->age_us = age_us;
		__entry->xid = xid;
	),
	TP_printk("id=%llu xid=0x%08x age_us=%llu", __entry->id, __entry->xid,
		  __entry->age_us)
);

DEFINE_EVENT(rdmaxx_svc_completion, rdmaxx_svc_read_done,
	TP_PROTO(const struct svcrdma_xprt *xprt, u32 xid, u64 age_us),
	TP_ARGS(xprt, xid, age_us)
);

DEFINE_EVENT(rdmaxx_svc_completion, rdmaxx_svc_send_done,
	TP_PROTO(const struct svcrdma_xprt *xprt, u32 xid, u64 age_us),
	TP_ARGS(xprt, xid, age_us)
);

RDMAXX_ERROR_EVENT(rdmaxx_svc_error);

#endif /* SVCRDMA_TRACE_H */

#undef TRACE_INCLUDE_PATH
#define TRACE_INCLUDE_PATH svcrdma/kernel
#define TRACE_INCLUDE_FILE trace
/* clang-format on */
#include <trace/define_trace.h>
