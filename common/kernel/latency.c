// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/*
 * Histograms of time, and the file "stat", which has them with all else, so that
 * a monitor opens one file for each object.
 * Documentation/reference/statistics.md has its format.
 *
 * counters.c includes this if its includer defines:
 *
 * RDMAXX_DEPTH(object, depth)  fills a struct rdmaxx_depth, and may sleep
 * RDMAXX_TOTAL_GAUGES(X)       if any of RDMAXX_TOTALS also fall, those
 */
#ifndef RDMAXX_TOTAL_GAUGES
#define RDMAXX_TOTAL_GAUGES(X)
#endif

/* The buckets, and then the sum. */
#define HISTOGRAM_WORDS (RDMAXX_NR_BUCKETS + 1)

static DEFINE_PER_CPU(u64[RDMAXX_NR_STAGES][HISTOGRAM_WORDS], total_times);
static const char *const stage_names[] = RDMAXX_STAGE_NAMES;

/* Any context. For each CPU, an object's would take too much memory. */
static inline void rdmaxx_stats_time(struct rdmaxx_stats *stats,
				     enum rdmaxx_stage stage, u64 us)
{
	const u32 bucket = rdmaxx_bucket_of(us);

	this_cpu_inc(total_times[stage][bucket]);
	atomic64_inc(&stats->times[stage][bucket]);
	if (!us)
		return;
	this_cpu_add(total_times[stage][RDMAXX_NR_BUCKETS], us);
	atomic64_add(us, &stats->times[stage][RDMAXX_NR_BUCKETS]);
}

static u64 time_word(struct rdmaxx_stats *stats, int stage, int word)
{
	return stats ? atomic64_read(&stats->times[stage][word]) :
		       sum_values(&total_times[stage][word], 0);
}

/* Without @stats, the totals. */
static void show_counts(struct seq_buf *out, struct rdmaxx_stats *stats)
{
	atomic64_t *errors = stats ? stats->directory->errors : total_errors;

	for (int i = 0; i < (stats ? (int)NR_OWN : (int)NR_VALUES); i++)
		seq_buf_printf(out, "value %s %llu\n", value_files[i].attr.name,
			       sum_values(stats ? stats->values : total_values,
					  i));
	for (int stage = 0; stage < RDMAXX_NR_STAGES; stage++) {
		seq_buf_printf(out, "time %s", stage_names[stage]);
		for (int word = 0; word < HISTOGRAM_WORDS; word++)
			seq_buf_printf(out, " %llu",
				       time_word(stats, stage, word));
		seq_buf_printf(out, "\n");
	}
	for (int i = 0; i < NR_CAUSES; i++) {
		const u64 count = atomic64_read(&errors[i]);

		if (count || !stats)
			seq_buf_printf(out, "error %s %llu\n",
				       cause_files[i].attr.name, count);
	}
}

static void show_state(struct seq_buf *out, struct rdmaxx_stats *stats)
{
	const RDMAXX_OBJECT *object = container_of(stats, RDMAXX_OBJECT, stats);
	struct rdmaxx_depth depth = {};

#define SHOW_FACT(name, format, argument)                                     \
	{                                                                     \
		seq_buf_printf(out, "fact " #name " " format "\n", argument); \
	}
	RDMAXX_ATTRS(SHOW_FACT)

	RDMAXX_DEPTH(object, &depth);
	for (int stage = 0; stage < RDMAXX_NR_STAGES; stage++)
		seq_buf_printf(out, "depth %s %llu %llu\n", stage_names[stage],
			       depth.calls[stage], depth.oldest_us[stage]);
}

static void show_gauges(struct seq_buf *out)
{
#define GAUGE_NAME(name) " " #name
	seq_buf_printf(out, "gauges%s%s\n", "" RDMAXX_GAUGES(GAUGE_NAME),
		       "" RDMAXX_TOTAL_GAUGES(GAUGE_NAME));
}

static ssize_t stat_show(struct kobject *kobj, struct kobj_attribute *attr,
			 char *buffer)
{
	struct rdmaxx_stats *stats =
		kobj == total_kobj ? NULL : directory_of(kobj)->stats;
	struct seq_buf out;

	seq_buf_init(&out, buffer, PAGE_SIZE - 1);
	if (stats)
		show_state(&out, stats);
	else
		show_gauges(&out);
	show_counts(&out, stats);
	if (seq_buf_has_overflowed(&out))
		return -EFBIG;
	return seq_buf_used(&out);
}

static struct kobj_attribute stat_file = __ATTR_RO(stat);
