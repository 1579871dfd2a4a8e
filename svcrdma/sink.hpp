/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/* The pages that RDMA Reads fill, and that nfsd then takes as its arguments. */
#pragma once

#include <rdmaxx/memory.hpp>

#include "meter.hpp"

namespace svcrdma
{

/* Keeps its pages from one call to the next. Never sleeps when dropped. */
class Sink : Pinned {
public:
	explicit Sink(svcrdma_xprt *xprt) : meter(xprt)
	{
	}

	~Sink()
	{
		release();
	}

	/* May sleep. Makes room for @length bytes, or fails with no_memory. */
	Error reserve(u32 length, bool adjacent);
	Error write(u32 at, ConstBytes bytes);

	Span<page *> pages() const
	{
		return { pages_.span().data(), count_ };
	}

	Sink *next = nullptr;
	Meter meter;

private:
	Error make_slots(u32 count);
	Error grow(u32 count, bool (*allocate)(page **, u32));
	void release();

	Array<page *> pages_;
	u32 count_ = 0;
	u32 adjacent_ = 0; /* how many, from the first, follow one another */
};

} // namespace svcrdma
