/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/* A connection's reusable buffers: made on demand, freed when left unused. */
#pragma once

#include <rdmaxx/lock.hpp>
#include <rdmaxx/pool.hpp>

#include "reply_pages.hpp"
#include "sink.hpp"
#include "work.hpp"

namespace svcrdma
{

/* Any number of threads may use it at once. Only getting one may sleep. */
class Pools {
public:
	Error init(svcrdma_xprt *xprt, rdmaxx_qp *qp, u32 send_size);

	/* Each fails with no_memory, and a Send also with dma_map. */
	Result<Box<Work>> get_send();
	Result<Box<Work>> get_rdma();
	Result<Box<Sink>> get_sink();
	Result<Box<ReplyPages>> get_reply_pages();

	/* The device must be done with them. */
	void recycle(Works &works);
	void recycle(Box<Sink> sink);
	void recycle(Box<ReplyPages> reply_pages);

	/* Frees @all spares, or those unused since last time. Returns their bytes. */
	u64 trim(bool all);
	bool has_spares();

private:
	struct Spares {
		Pool<Work> sends;
		Pool<Work> rdmas;
		Pool<Sink> sinks;
		Pool<ReplyPages> reply_pages;
	};

	svcrdma_xprt *xprt_ = nullptr;
	rdmaxx_qp *qp_ = nullptr;
	u32 send_size_ = 0;
	Locked<Spares> spares_;
};

} // namespace svcrdma
