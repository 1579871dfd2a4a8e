/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/* One entry for the Send Queue: a Send, an RDMA Write or an RDMA Read. */
#pragma once

#include <rdmaxx/dma_buffer.hpp>
#include <rdmaxx/send_queue.hpp>

#include "pooled_bytes.hpp"
#include "reply_pages.hpp"

namespace svcrdma
{

/* What an iWARP Read's pages are registered in, from its post to its end. */
struct Region {
	Region *next = nullptr;
	Handle<ib_mr, rdmaxx_mr_destroy> mr;
};

/* Dropping one releases all that it holds. That sleeps only if it has a region. */
struct Work : SendQueueEntry {
	explicit Work(svcrdma_xprt *xprt) : pooled(xprt)
	{
	}

	Work *next = nullptr;
	/* The call that this Send answers, or that this Read completes. */
	svcrdma_call *call = nullptr;
	/* What counts against max_held_kb until this has completed. */
	u32 held = 0;

	/* Of a Send whose completion is waited for, only to time it. */
	struct Timed {
		u64 since_us;
		u64 arrived_us; /* its call's */
		u32 xid;
		bool is_on;
		bool is_traced;
	} timed{};

	Handle<rdmaxx_rw, rdmaxx_rw_destroy> rw; /* null in a Send */
	Box<Region> region; /* after rw, so that it ends before the pages do */

	DmaBuffer buffer;
	rdmaxx_send send{};
	Box<ReplyPages>
		reply_pages; /* has the pages of the Writes ahead of this Send */
	PooledBytes pooled;
};

using Works = BoxList<Work>;

} // namespace svcrdma
