/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/* A connection's counts, and where its requests' time goes. */
#pragma once

#include <atomic>

#include <rdmaxx/stage_timer.hpp>

#include "fabric.hpp"

namespace p9rdmad
{

/* Only one thread at a time adds to it, so that needs no locked instruction. */
class Count {
public:
	void operator+=(u64 amount)
	{
		value_.store(get() + amount, std::memory_order_relaxed);
	}

	u64 get() const
	{
		return value_.load(std::memory_order_relaxed);
	}

private:
	std::atomic<u64> value_ = 0;
};

/* Named as the client's are. */
struct Counts {
	void operator+=(const Counts &other);
	/* As in the modules' stat files. */
	std::string text() const;

	Count requests, received_bytes, sent_bytes;
	Count rdma_read_bytes, rdma_write_bytes;
	/* The buckets, and then the sum. */
	Count times[RDMAXX_NR_STAGES][RDMAXX_NR_BUCKETS + 1];
};

/* A mount's, or those of all mounts. */
struct DelegationCounts {
	std::string text() const;

	Count granted, ended, recalls;
	Count recall_wait_ms; /* for which it has owed an answer */
	Count recalls_expired; /* a change went on only as its lease was over */
};

/* Any thread may read it, while one at a time notes what happens. */
class Stats {
public:
	explicit Stats(u64 (*clock_us)() = steady_us) : clock_us_(clock_us)
	{
	}

	/* The call leaves the stage that it was in, if any. */
	void enter(u16 call, rdmaxx_stage stage);

	void leave(u16 call)
	{
		enter(call, RDMAXX_NR_STAGES);
	}

	bool is_on_wire(u16 call) const
	{
		return calls_[call].timer.read().stage == RDMAXX_WIRE;
	}

	std::string depth_text() const;

	Counts counts;

private:
	struct Call {
		rdmaxx::StageTimer timer;
		u64 queued_us = 0; /* before its RDMA Read */
	};

	static u64 steady_us();

	u64 (*const clock_us_)();
	Call calls_[Fabric::calls];
};

} // namespace p9rdmad
