/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/* A user's buffer while it is being registered. */
#pragma once

#include "watch.hpp"

namespace exp_rcv
{

/* The pages for one entry: a power of two, and one range for the chip. */
struct PageSet {
	Handle<sg_table, exp_rcv_scatter_destroy> scatter; /* if not adjacent */
	u16 first;
	u16 pages;
};

/* Room for the largest request, so that a call need not allocate it. */
struct Scratch {
	Error init(u32 entries);

	size_t bytes() const
	{
		return tids.span().size() *
		       (sizeof(void *) + sizeof(PageSet) + sizeof(u32));
	}

	Array<page *> pages;
	Array<PageSet> sets;
	Array<u32> tids;
};

/* Holds the pins that no entry has taken over. Dropping it may sleep. */
struct tid_user_buf : Immovable {
	tid_user_buf(Watch &buffer, const Scratch &scratch)
		: watch(buffer), pages(scratch.pages.span().data(), 0),
		  sets(scratch.sets.span().data(), 0), scratch_(scratch)
	{
	}

	~tid_user_buf();

	/* Pins as many of the first @count pages as are mapped. */
	Error pin(u32 count);
	/* Divides a prefix of the pinned pages into at most @most sets. */
	Error find_sets(exp_rcv_geometry geometry, u32 most);

	Watch &watch;
	Span<page *> pages;
	Span<PageSet> sets;
	u32 programmed = 0; /* the leading pages that entries now own */

private:
	const Scratch &scratch_;
	u32 charged_ = 0;
};

/* For what the adaptor returns when it reaches for user memory. */
inline Error user_memory_error(int result)
{
	switch (result) {
	case -RDMAXX_ENOMEM:
		return Error::no_memory;
	case -RDMAXX_EINTR:
		return Error::interrupted;
	case -RDMAXX_EOVERFLOW:
		return Error::buffer_wraps;
	default:
		return Error::bad_buffer;
	}
}

} // namespace exp_rcv
