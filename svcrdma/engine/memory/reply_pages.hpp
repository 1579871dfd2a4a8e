/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/*
 * Saves nfsd from allocating and clearing pages for each reply. It frees every
 * page that a reply used, and one of its own for each that a READ takes from
 * the page cache.
 */
#pragma once

#include <rdmaxx/memory.hpp>

#include "pooled_bytes.hpp"

namespace svcrdma
{

/* References to the pages that follow a thread's first. Never sleeps when dropped. */
class ReplyPages : Immovable {
public:
	explicit ReplyPages(svcrdma_xprt *xprt) : pooled(xprt)
	{
	}

	~ReplyPages()
	{
		release();
	}

	/* May sleep. Holds enough of them for @length bytes at any offset. */
	Error hold(const svcrdma_pages &thread, u32 length);
	/* Lets go of all but the first @kept. */
	void release(u32 kept = 0);

	/* The used slots of @thread whose pages this has after settle(). */
	Span<page *> covered(const svcrdma_pages &thread) const;
	/* keep_clean_pages(), and then keeps only the pages of covered(). */
	void settle(svcrdma_pages &thread, const xdr_buf &reply);

	ReplyPages *next = nullptr;
	PooledBytes pooled;

private:
	Span<page *> pages() const
	{
		return { pages_.span().data(), count_ };
	}

	Array<page *> pages_;
	u32 count_ = 0;
};

/*
 * Once a @reply's work is built, leaves as few of @thread's pages used as can
 * be. A page stays only if the reply never touched it, or if it is the first
 * and has been wiped. Those of @saved that nfsd replaced are exchanged for
 * their replacements.
 */
void keep_clean_pages(svcrdma_pages &thread, Span<page *> saved,
		      const xdr_buf &reply);

} // namespace svcrdma
