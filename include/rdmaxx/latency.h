/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/* Where a call's time goes. Valid as C and as C++; p9rdmad uses it too. */
#ifndef RDMAXX_LATENCY_H
#define RDMAXX_LATENCY_H

#include <rdmaxx.h>

enum rdmaxx_stage {
	RDMAXX_QUEUE, /* waiting for a thread or, in a client, a credit */
	RDMAXX_SERVICE, /* with the file system or, in a client, the server */
	RDMAXX_WIRE, /* posted, and not complete */
	RDMAXX_NR_STAGES
};

/* clang-format off */
#define RDMAXX_STAGE_NAMES { "queue", "service", "wire" }
/* clang-format on */

/* A Send's completion costs an interrupt, so only one in this many is timed. */
#define RDMAXX_SENDS_PER_SAMPLE 128

/* Bucket N ends at 4^(N + 1) microseconds, and the last has no end. */
#define RDMAXX_NR_BUCKETS 13

static inline u32 rdmaxx_bucket_of(u64 us)
{
	const u32 bucket = (63 - __builtin_clzll((us - !!us) | 1)) / 2;

	return bucket < RDMAXX_NR_BUCKETS ? bucket : RDMAXX_NR_BUCKETS - 1;
}

/* The calls that are in each stage now, and the longest that one has been. */
struct rdmaxx_depth {
	u64 calls[RDMAXX_NR_STAGES];
	u64 oldest_us[RDMAXX_NR_STAGES];
};

/* Another CPU may have read the clock for @since_us after we read @now_us. */
static inline void rdmaxx_depth_add(struct rdmaxx_depth *depth,
				    enum rdmaxx_stage stage, u64 since_us,
				    u64 now_us)
{
	depth->calls[stage]++;
	if (now_us > since_us + depth->oldest_us[stage])
		depth->oldest_us[stage] = now_us - since_us;
}

#endif /* RDMAXX_LATENCY_H */
