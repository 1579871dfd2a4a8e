/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/* The stage that a call is in, and since when. */
#pragma once

#include <rdmaxx/latency.h>

namespace rdmaxx
{

/* For one writer at a time. It is one word, so any thread may read it. */
class StageTimer {
public:
	struct Reading {
		rdmaxx_stage stage; /* RDMAXX_NR_STAGES if it is stopped */
		u64 since_us;
	};

	Reading read() const
	{
		const u64 word = __atomic_load_n(&word_, __ATOMIC_RELAXED);

		return { static_cast<rdmaxx_stage>(word & 3), word >> 2 };
	}

	void enter(rdmaxx_stage stage, u64 now_us)
	{
		__atomic_store_n(&word_, now_us << 2 | stage, __ATOMIC_RELAXED);
	}

	void stop()
	{
		enter(RDMAXX_NR_STAGES, 0);
	}

private:
	static_assert(RDMAXX_NR_STAGES == 3);

	u64 word_ = RDMAXX_NR_STAGES;
};

} // namespace rdmaxx
