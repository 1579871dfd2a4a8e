/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/*
 * Posts a connection's work, in order, as its Send Queue has room, and finds
 * what has completed.
 *
 * The completion queue is armed only while something waits for a completion.
 * Otherwise a later reply polls it, once that is worth while, or a tick does.
 */
#pragma once

#include <rdmaxx/lock.hpp>
#include <rdmaxx/pool.hpp>

#include "memory/work.hpp"
#include "protocol/conn_params.hpp"
#include "receiver.hpp"

namespace svcrdma
{

/* Closes the connection for a completion that is no success. */
Error close_for(svcrdma_xprt *xprt, rdmaxx_outcome outcome, u32 status);

/*
 * Any number of threads may use it at once, and none waits. Finished work is
 * moved to @done. After an error the connection must close; its work stays here
 * until the Sender is dropped.
 */
class Sender {
public:
	/* May sleep. */
	Error init(svcrdma_xprt *xprt, rdmaxx_qp *qp, Receiver &receiver,
		   const ConnParams &params);
	/* May sleep. Tries to have a region for each of @reads more Reads. */
	void provide_regions(u32 reads);

	Error submit(Works &works, Works &done);

	bool is_armed() const
	{
		return read_once(armed_);
	}

	/* For svcrdma_next(), if it is armed. Nothing else finishes a Read. */
	Error collect(Works &done);
	/* Keeps the completion queue armed, until a tick says otherwise. */
	void arm_always();
	/* For a connection that has failed: closes it with the cause, if known. */
	void diagnose();

	struct Tick {
		u32 now_ms;
		u32 timeout_ms; /* for a transfer that makes no progress */
		bool always_armed;
	};

	/* Posted work that ticks have seen make no progress. */
	struct Stall {
		u32 works;
		u32 ms;
	};

	/* May sleep. Returns whether another tick is needed. */
	Result<bool> tick(const Tick &tick, Works &done, Stall &stall);

private:
	struct State {
		SendQueue<Work> queue;
		Pool<Region> spare_regions;
		u32 regions = 0; /* spare, in use, or being made */
		u32 most_regions = 0;
		u32 reads = 0; /* submitted and not finished */
		u32 timed = 0; /* likewise */
		u32 signalled = 0; /* posted and not finished */
		u32 unreaped = 0; /* bytes that polling may free */
		u32 progress_ms = 0; /* the last tick that saw any */
		bool progress = true; /* since the last tick */
		bool overdue = false;
		bool always_armed = false;
		bool failed = false;
		rdmaxx_completion batch[RDMAXX_POLL_BATCH]{};
	};

	Result<Box<Region>> make_region();
	Error advance(State &state, Works &works, Works &done, bool reap);
	Error reap(State &state, Works &done);
	Error post_admitted(State &state);
	Error give_region(State &state, Work &read);
	void arm_if_needed(State &state);
	Result<bool> check_interrupt(u32 now_ms);
	void trim_regions(State &state, BoxList<Region> &surplus);

	svcrdma_xprt *xprt_ = nullptr;
	rdmaxx_qp *qp_ = nullptr;
	Receiver *receiver_ = nullptr;
	bool armed_ = false; /* written under the lock */
	u32 depth_ = 0;
	u32 region_pages_ = 0; /* 0 if Reads need no region */
	Locked<State> state_;
};

} // namespace svcrdma
