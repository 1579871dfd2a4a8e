/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/* The pages that RDMA Reads fill, and that nfsd then takes as its arguments. */
#pragma once

#include <rdmaxx/memory.hpp>

#include "pooled_bytes.hpp"

namespace svcrdma
{

/* Keeps its pages from one call to the next. Never sleeps when dropped. */
class Sink : Immovable {
public:
	explicit Sink(svcrdma_xprt *xprt) : pooled(xprt)
	{
	}

	~Sink()
	{
		rdmaxx_pages_put(pages_.span().data(), count_);
	}

	/* May sleep. Makes room for @length bytes, or fails with no_memory. */
	Error reserve(u32 length);
	Error write(u32 at, ConstBytes bytes);
	/* Copies its first bytes. */
	Error read(Bytes to) const;

	Span<page *> pages() const
	{
		return { pages_.span().data(), count_ };
	}

	Sink *next = nullptr;
	PooledBytes pooled;

private:
	Error make_slots(u32 count);
	Error grow(u32 count, bool (*allocate)(page **, u32));

	Array<page *> pages_;
	u32 count_ = 0;
};

} // namespace svcrdma
