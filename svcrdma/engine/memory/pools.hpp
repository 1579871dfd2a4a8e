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
	Error init(svcrdma_xprt *xprt, rdmaxx_qp *qp, ib_pd *pd, int node,
		   u32 send_size);

	/* Most replies fit a small buffer, so an idle connection may keep a few. */
	static constexpr u32 small_send_size = 512;

	static bool is_small(const Work &send)
	{
		return send.buffer.dma()->length == small_send_size;
	}

	/* Each fails with no_memory, and a Send also with dma_map. */
	Result<Box<Work>> get_send(u32 length);
	Result<Box<Work>> get_rdma(Wait wait);
	Result<Box<Sink>> get_sink(Wait wait);
	Result<Box<ReplyPages>> get_reply_pages();

	/* The device must be done with them. */
	void recycle(Works &works);
	void recycle(Box<Sink> sink);
	void recycle(Box<ReplyPages> reply_pages);

	/* Frees @all spares, or those unused since last time. Returns their bytes. */
	u64 trim(bool all);
	bool has_spares();

private:
	Result<Box<Work>> make_send(u32 size);
	Result<Box<Work>> make_rdma();

	struct Spares {
		Pool<Work> small_sends;
		Pool<Work> sends;
		Pool<Work> rdmas;
		Pool<Sink> sinks;
		Pool<ReplyPages> reply_pages;
	};

	svcrdma_xprt *xprt_ = nullptr;
	rdmaxx_qp *qp_ = nullptr;
	ib_pd *pd_ = nullptr;
	int node_ = RDMAXX_ANY_NODE;
	u32 send_size_ = 0;
	Locked<Spares> spares_;
};

} // namespace svcrdma
