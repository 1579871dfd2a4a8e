/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/* Makes the calls of one receive queue, and knows them wherever they are. */
#pragma once

#include <rdmaxx/lock.hpp>
#include <svcrdma/engine/call.hpp>

namespace svcrdma
{

/* Dropping it frees those that are left, such as the ones that were posted. */
class CallSet : Immovable {
public:
	~CallSet();
	/* May sleep. The memory counts for @xprt, or without one as shared. */
	Error init(svcrdma_xprt *xprt, ib_pd *pd, u32 buffer_size);

	/* May sleep. The buffer is all zeros. Fails with no_memory or dma_map. */
	Result<Box<Call>> make();
	/* Lets @call outlast the set and the device. */
	void remove(Call &call);

	u32 size() const
	{
		return read_once(size_);
	}

	static long bytes_of_one(u32 buffer_size)
	{
		return static_cast<long>(sizeof(Call) + buffer_size);
	}

private:
	struct State {
		Call *newest = nullptr;
	};

	void count(long change) const;

	svcrdma_xprt *xprt_ = nullptr;
	ib_pd *pd_ = nullptr;
	u32 buffer_size_ = 0;
	u32 size_ = 0; /* written under the lock */
	Locked<State> state_;
};

} // namespace svcrdma
