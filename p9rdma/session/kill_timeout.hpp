/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/* How long a caller that is on its way out still waits for the server. */
#pragma once

#include <p9rdma/boundary.h>
#include <rdmaxx/9p/wire.hpp>

namespace p9rdma
{

class KillTimeout {
public:
	/* A healthy server answers in this time, and needs no Tflush. */
	static constexpr u32 grace_ms = 1000;
	static constexpr u32 unlimited = ~0U;

	/*
	 * For the current task's request of @type. A task closes all its files
	 * as it exits, and is given the grace only once. It may leave a Tclunk
	 * to netfs's worker and wait for that, so a worker's wait ends too.
	 */
	u32 timeout_ms(u8 type) const
	{
		const p9rdma_task_state task_state = p9rdma_current_state();

		if (task_state == P9RDMA_TASK_LIVE ||
		    (task_state == P9RDMA_TASK_UNKILLABLE && type != tclunk))
			return unlimited;
		if (task_state == P9RDMA_TASK_KILLED && type == tclunk)
			return 0;

		const u32 task = p9rdma_task_id();
		const Expiry &last = expiries_[task % max_expiries];

		return last.task == task && rdmaxx_now_ms() < last.until_ms ?
			       0 :
			       grace_ms;
	}

	void note_expiry(u8 type)
	{
		const u32 task = p9rdma_task_id();

		if (type == tclunk &&
		    p9rdma_current_state() == P9RDMA_TASK_KILLED)
			return; /* that one had no grace to use up */
		expiries_[task % max_expiries] = { rdmaxx_now_ms() + memory_ms,
						   task };
	}

private:
	static constexpr u32 max_expiries = 64;
	static constexpr u32 memory_ms = 5000;

	struct Expiry {
		u64 until_ms;
		u32 task;
	};

	Expiry expiries_[max_expiries]{};
};

} // namespace p9rdma
