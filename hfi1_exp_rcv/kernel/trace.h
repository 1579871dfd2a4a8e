/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/* Tracepoints. Each names its context as /sys/module/hfi1_exp_rcv does. */
#undef TRACE_SYSTEM
#define TRACE_SYSTEM rdmaxx_hfi1

#if !defined(HFI1_EXP_RCV_TRACE_H) || defined(TRACE_HEADER_MULTI_READ)
#define HFI1_EXP_RCV_TRACE_H

#include <linux/device.h>
#include <linux/tracepoint.h>

#include <common/kernel/error.h>

#include "adaptor.h"

/* clang-format off */
TRACE_EVENT(rdmaxx_tid_open,
	TP_PROTO(const struct exp_rcv_chip *chip),
	TP_ARGS(chip),
	TP_STRUCT__entry(
		__field(u64, id)
		__array(char, device, 24)
		__field(u32, first_entry)
		__field(u32, entries)
	),
	TP_fast_assign(
		__entry->id = chip->stats.id;
		strscpy_pad(__entry->device, dev_name(chip->dev),
			    sizeof(__entry->device));
		__entry->first_entry = chip->geometry.base;
		__entry->entries = chip->geometry.count;
	),
	TP_printk("id=%llu device=%s first_entry=%u entries=%u", __entry->id,
		  __entry->device, __entry->first_entry, __entry->entries)
);

TRACE_EVENT(rdmaxx_tid_close,
	TP_PROTO(u64 id),
	TP_ARGS(id),
	TP_STRUCT__entry(__field(u64, id)),
	TP_fast_assign(__entry->id = id;),
	TP_printk("id=%llu", __entry->id)
);

DECLARE_EVENT_CLASS(rdmaxx_tid_buffer,
	TP_PROTO(u64 id, u64 address, u32 entries, u32 pages),
	TP_ARGS(id, address, entries, pages),
	TP_STRUCT__entry(
		__field(u64, id)
		__field(u64, address)
		__field(u32, entries)
		__field(u32, pages)
	),
	TP_fast_assign(
		__entry->id = id;
		__entry->address = address;
		__entry->entries = entries;
		__entry->pages = pages;
	),
	TP_printk("id=%llu address=0x%llx entries=%u pages=%u", __entry->id,
		  __entry->address, __entry->entries, __entry->pages)
);

DEFINE_EVENT(rdmaxx_tid_buffer, rdmaxx_tid_update,
	TP_PROTO(u64 id, u64 address, u32 entries, u32 pages),
	TP_ARGS(id, address, entries, pages)
);

DEFINE_EVENT(rdmaxx_tid_buffer, rdmaxx_tid_invalidate,
	TP_PROTO(u64 id, u64 address, u32 entries, u32 pages),
	TP_ARGS(id, address, entries, pages)
);

TRACE_EVENT(rdmaxx_tid_free,
	TP_PROTO(u64 id, u32 entries, u32 pages),
	TP_ARGS(id, entries, pages),
	TP_STRUCT__entry(
		__field(u64, id)
		__field(u32, entries)
		__field(u32, pages)
	),
	TP_fast_assign(
		__entry->id = id;
		__entry->entries = entries;
		__entry->pages = pages;
	),
	TP_printk("id=%llu entries=%u pages=%u", __entry->id, __entry->entries,
		  __entry->pages)
);

RDMAXX_ERROR_EVENT(rdmaxx_tid_error);

#endif /* HFI1_EXP_RCV_TRACE_H */

#undef TRACE_INCLUDE_PATH
#define TRACE_INCLUDE_PATH hfi1_exp_rcv/kernel
#define TRACE_INCLUDE_FILE trace
/* clang-format on */
#include <trace/define_trace.h>
