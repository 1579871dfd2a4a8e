/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/*
 * A call's time in each stage, and its tracepoints.
 *
 * Only an nfsd thread polls for the Send Queue's completions, and it may be long in
 * coming. So the wire's time ends at the interrupt, and the rest is the queue's.
 */
#pragma once

#include "call.hpp"
#include "memory/work.hpp"

namespace svcrdma
{

class Timing {
public:
	void init(svcrdma_xprt *xprt)
	{
		xprt_ = xprt;
	}

	/* In a call's order, by its one user. Receiver::add() starts its timer. */
	void note_arrived(Call &call) const;
	void note_reading(Call &call, u32 bytes) const;
	void note_with_nfsd(Call &call) const;
	void note_answered(Call &call) const;
	/* Decides whether @send, its answer, is timed. */
	void note_sending(const Call &call, Work &send);

	void trace(const Call &call, svcrdma_step step, u64 value) const
	{
		if (call.is_traced) [[unlikely]]
			svcrdma_trace(xprt_, step, call.header.xid, value);
	}

	/* From the interrupt. */
	void note_signal()
	{
		write_once(signal_us_, rdmaxx_now_us());
	}

	/* These two are for the one caller of svcrdma_next(). 0 if there was none. */
	u64 take_signal()
	{
		const u64 signal_us = read_once(signal_us_);

		if (signal_us) {
			write_once(stalled_works_, u32{});
			write_once(signal_us_, u64{});
		}
		return signal_us;
	}

	void note_complete(Work &work, u64 signal_us) const;

	/* From the tick: that much work has made no progress for that long. */
	void note_stall(u32 works, u32 ms);
	/* Any thread, at any time. */
	void find_depth(Span<const Credit> credits, rdmaxx_depth &depth) const;

private:
	svcrdma_xprt *xprt_ = nullptr;
	u64 signal_us_ = 0;
	u64 stalled_since_us_ = 0;
	u32 stalled_works_ = 0;
	u32 replies_ =
		0; /* threads race to count, which only moves the samples */
};

} // namespace svcrdma
