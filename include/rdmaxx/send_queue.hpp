/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/*
 * Send Queue bookkeeping: what may be posted, what must be signalled, and what
 * a completion frees. Nobody waits for room; work that does not fit is held
 * in order until a completion makes some.
 */
#pragma once

#include <rdmaxx/list.hpp>

namespace rdmaxx
{

/* The base of a SendQueue's elements. */
struct SendQueueEntry {
	static constexpr u32 max_slots = 3;

	u32 slots = 1; /* work requests that it takes */
	bool is_read = false;
	bool signalled = false; /* the queue may set this too */
};

/* Never allocates or frees, so the caller can hold a spinlock around it. */
template <typename Work> class SendQueue {
public:
	static constexpr u32 min_depth = SendQueueEntry::max_slots + 1;
	/* Bounds the buffers that an idle connection has yet to get back. */
	static constexpr u32 max_silent_slots = 16;

	/*
	 * Under half of the slots can be held by work that no completion will
	 * free, so the first entry that waits always comes to fit.
	 */
	void set_depth(u32 depth)
	{
		room_ = depth;
		signal_after_ = min(depth / 4, max_silent_slots);
	}

	void submit(BoxList<Work> &works)
	{
		while (!works.empty())
			waiting_.push_back(works.pop_front());
	}

	/* The first entry that is not posted yet, or null. */
	const Work *waiting() const
	{
		return waiting_.front();
	}

	/* The next entry to post, now counted as posted. Null if none fits. */
	Work *admit()
	{
		Work *work = waiting_.front();

		if (!work || work->slots > room_)
			return nullptr;

		Lane &lane = lane_of(*work);

		room_ -= work->slots;
		lane.silent += work->slots;
		if (lane.silent >= signal_after_)
			work->signalled = true;
		if (work->signalled)
			lane.silent = 0;
		lane.posted.push_back(waiting_.pop_front());
		return work;
	}

	/* Moves @completed, and the entries before it, to @done. */
	Error retire(const Work &completed, BoxList<Work> &done)
	{
		Lane &lane = lane_of(completed);

		while (const Work *work = lane.posted.front()) {
			room_ += work->slots;
			done.push_back(lane.posted.pop_front());
			if (work == &completed)
				return Error::none;
		}
		return broken();
	}

private:
	struct Lane {
		BoxList<Work> posted;
		u32 silent = 0; /* slots since the last signalled entry */
	};

	/*
	 * A Send can complete while an earlier Read is still filling its pages
	 * (siw does this), so only a Read's completion covers Reads.
	 */
	Lane &lane_of(const Work &work)
	{
		return work.is_read ? reads_ : others_;
	}

	BoxList<Work> waiting_;
	Lane reads_;
	Lane others_;
	u32 room_ = 0;
	u32 signal_after_ = 0;
};

} // namespace rdmaxx
