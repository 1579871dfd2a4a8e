/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/* A module's statistics in sysfs, in total and for each object. C only. */
#ifndef RDMAXX_COMMON_COUNTERS_H
#define RDMAXX_COMMON_COUNTERS_H

#include <linux/atomic.h>

#include <rdmaxx/latency.h>

/* Part of each connection, mount or context. */
struct rdmaxx_stats {
	u64 __percpu *values;
	struct rdmaxx_stats_directory *directory;
	u64 id; /* from 1; not used again while the module stays loaded */
	atomic64_t times[RDMAXX_NR_STAGES][RDMAXX_NR_BUCKETS + 1];
};

int rdmaxx_counters_register(void);
/* Once every object is unpublished. */
void rdmaxx_counters_unregister(void);

/* May sleep. 0 or -ENOMEM. From here on the object can count. */
__must_check int rdmaxx_stats_init(struct rdmaxx_stats *stats);
/*
 * May sleep; once at most. Shows the object, whose attributes must stay readable
 * until it is unpublished. A failure is logged, and changes nothing else.
 */
void rdmaxx_stats_publish(struct rdmaxx_stats *stats);
/*
 * May sleep, and waits for readers. Does nothing unless the object is
 * published. The caller keeps it from racing with itself or with publishing.
 */
void rdmaxx_stats_unpublish(struct rdmaxx_stats *stats);
/*
 * Any context; the object is not published. Also takes a @stats that is all
 * zeros, or whose rdmaxx_stats_init() failed.
 */
void rdmaxx_stats_destroy(struct rdmaxx_stats *stats);

/* Any context. Without @stats, only in total. */
void rdmaxx_stats_error(struct rdmaxx_stats *stats, enum rdmaxx_error cause);

#endif /* RDMAXX_COMMON_COUNTERS_H */
