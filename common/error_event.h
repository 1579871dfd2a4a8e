/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/* The tracepoint that each module has for an error that it counts. */
#ifndef RDMAXX_COMMON_ERROR_EVENT_H
#define RDMAXX_COMMON_ERROR_EVENT_H

/* clang-format off */
#define RDMAXX_ERROR_EVENT(name) \
	TRACE_EVENT(name, \
		TP_PROTO(u64 id, const char *cause), \
		TP_ARGS(id, cause), \
		TP_STRUCT__entry( \
			__field(u64, id) \
			__array(char, cause, 24) \
		), \
		TP_fast_assign( \
			__entry->id = id; \
			strscpy_pad(__entry->cause, cause, \
				    sizeof(__entry->cause)); \
		), \
		TP_printk("id=%llu cause=%s", __entry->id, __entry->cause) \
	)
/* clang-format on */

#endif /* RDMAXX_COMMON_ERROR_EVENT_H */
