/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/* Errors become text here, where they are logged or traced. C only. */
#ifndef RDMAXX_COMMON_ERROR_H
#define RDMAXX_COMMON_ERROR_H

#include <rdmaxx.h>

/* As in sysfs. */
const char *rdmaxx_error_name(enum rdmaxx_error error);
/* For the log. */
const char *rdmaxx_error_text(enum rdmaxx_error error);

/* The tracepoint that each module has for an error that it counts. */
/* clang-format off */
#define RDMAXX_ERROR_EVENT(name) \
	TRACE_EVENT(name, \
		TP_PROTO(u64 id, enum rdmaxx_error cause), \
		TP_ARGS(id, cause), \
		TP_STRUCT__entry( \
			__field(u64, id) \
			__array(char, cause, 24) \
		), \
		TP_fast_assign( \
			__entry->id = id; \
			strscpy_pad(__entry->cause, rdmaxx_error_name(cause), \
				    sizeof(__entry->cause)); \
		), \
		TP_printk("id=%llu cause=%s", __entry->id, __entry->cause) \
	)
/* clang-format on */

#endif /* RDMAXX_COMMON_ERROR_H */
