// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/* What /sys/module/hfi1_exp_rcv shows, and the tracepoints' code. */
#include "adaptor.h"

#define CREATE_TRACE_POINTS
#include "trace.h"

#define RDMAXX_OBJECTS "contexts"
#define RDMAXX_OBJECT struct exp_rcv_chip
#define RDMAXX_CAUSES EXP_RCV_ERRORS
#define RDMAXX_STAT(name) stat_##name

/* Each is a file in sysfs, so a name here is an interface. */
/* clang-format off */
#define RDMAXX_COUNTERS(X) \
	X(updates) \
	X(updates_partial) \
	X(frees) \
	X(entries_programmed) \
	X(entries_invalidated) \
	X(registered_bytes)
#define RDMAXX_GAUGES(X) \
	X(entries_held) \
	X(pinned_bytes) \
	X(memory_bytes)
#define RDMAXX_TOTALS(X)

#define STAT_ID(name) stat_##name,
enum { RDMAXX_COUNTERS(STAT_ID) RDMAXX_GAUGES(STAT_ID) };

#define RDMAXX_ATTRS(X) \
	X(device, "%s", dev_name(object->dev)) \
	X(pid, "%d", object->pid) \
	X(first_entry, "%u", object->geometry.base) \
	X(entries, "%u", object->geometry.count) \
	X(iommu, "%d", object->geometry.merges)
/* clang-format on */

#include <common/kernel/counters.c>

void exp_rcv_note_programmed(struct exp_rcv_chip *chip, u64 address,
			     u32 entries, u32 pages, bool partial)
{
	struct rdmaxx_stats *stats = &chip->stats;
	const s64 bytes = (s64)pages << PAGE_SHIFT;

	trace_rdmaxx_tid_update(stats->id, address, entries, pages);
	rdmaxx_stats_add(stats, stat_updates, 1);
	rdmaxx_stats_add(stats, stat_entries_programmed, entries);
	rdmaxx_stats_add(stats, stat_registered_bytes, bytes);
	rdmaxx_stats_add(stats, stat_entries_held, entries);
	rdmaxx_stats_add(stats, stat_pinned_bytes, bytes);
	if (partial)
		rdmaxx_stats_add(stats, stat_updates_partial, 1);
}

void exp_rcv_note_invalidated(struct exp_rcv_chip *chip, u64 address,
			      u32 entries, u32 pages)
{
	struct rdmaxx_stats *stats = &chip->stats;

	trace_rdmaxx_tid_invalidate(stats->id, address, entries, pages);
	rdmaxx_stats_add(stats, stat_entries_invalidated, entries);
	rdmaxx_stats_add(stats, stat_pinned_bytes, -((s64)pages << PAGE_SHIFT));
}

void exp_rcv_note_freed(struct exp_rcv_chip *chip, u32 entries, u32 pages)
{
	struct rdmaxx_stats *stats = &chip->stats;

	trace_rdmaxx_tid_free(stats->id, entries, pages);
	rdmaxx_stats_add(stats, stat_frees, 1);
	rdmaxx_stats_add(stats, stat_entries_held, -(s64)entries);
	rdmaxx_stats_add(stats, stat_pinned_bytes, -((s64)pages << PAGE_SHIFT));
}

void exp_rcv_note_memory(struct exp_rcv_chip *chip, s64 change)
{
	rdmaxx_stats_add(&chip->stats, stat_memory_bytes, change);
}

void exp_rcv_note_error(struct exp_rcv_chip *chip, enum rdmaxx_error cause)
{
	trace_rdmaxx_tid_error(chip->stats.id, cause);
	rdmaxx_stats_error(&chip->stats, cause);
}
