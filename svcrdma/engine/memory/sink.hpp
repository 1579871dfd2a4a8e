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
	Sink(svcrdma_xprt *xprt, int node) : pooled(xprt), node_(node)
	{
	}

	~Sink()
	{
		rdmaxx_pages_put(pages_.span().data(), count_);
	}

	/* Makes room for @length bytes, or fails with no_memory. */
	Error reserve(u32 length, Wait wait);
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
	Error grow(u32 count, bool (*allocate)(page **, u32, int));

	Array<page *> pages_;
	u32 count_ = 0;
	const int node_; /* the device's */
};

} // namespace svcrdma
