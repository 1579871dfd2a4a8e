// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
#include "pools.hpp"

namespace svcrdma
{
namespace
{

template <typename T> u64 bytes_of(const BoxList<T> &list)
{
	u64 bytes = 0;

	for (const T *item = list.front(); item; item = item->next)
		bytes += item->pooled.bytes();
	return bytes;
}

} // namespace

Error Pools::init(svcrdma_xprt *xprt, rdmaxx_qp *qp, ib_pd *pd, int node,
		  u32 send_size)
{
	xprt_ = xprt;
	qp_ = qp;
	pd_ = pd;
	node_ = node;
	send_size_ = send_size;
	return spares_.init();
}

[[gnu::noinline]] Result<Box<Work>> Pools::make_send(u32 size)
{
	Box<Work> work = TRY(make_box<Work>(xprt_));

	CHECK(work->buffer.init(pd_, size, DmaBuffer::for_sends));
	work->send.dma = work->buffer.dma();
	work->pooled.set(sizeof(Work) + size);
	return work;
}

[[gnu::noinline]] Result<Box<Work>> Pools::make_rdma()
{
	Box<Work> work = TRY(make_box<Work>(xprt_));

	work->rw.reset(rdmaxx_rw_create(qp_));
	if (!work->rw)
		return Error::no_memory;
	work->pooled.set(sizeof(Work) + RDMAXX_RW_SIZE);
	return work;
}

Result<Box<Work>> Pools::get_send(u32 length)
{
	const bool small = length <= small_send_size;
	Box<Work> work = small ? spares_.lock()->small_sends.get() :
				 spares_.lock()->sends.get();

	if (!work)
		return make_send(small ? small_send_size : send_size_);
	work->send.invalidate = false;
	return work;
}

Result<Box<Work>> Pools::get_rdma(Wait wait)
{
	if (Box<Work> work = spares_.lock()->rdmas.get())
		return work;
	if (wait == no_wait)
		return Error::no_memory;
	return make_rdma();
}

Result<Box<Sink>> Pools::get_sink(Wait wait)
{
	Box<Sink> sink = spares_.lock()->sinks.get();

	if (sink)
		return sink;
	if (wait == no_wait)
		return Error::no_memory;
	return make_box<Sink>(xprt_, node_);
}

Result<Box<ReplyPages>> Pools::get_reply_pages()
{
	Box<ReplyPages> reply_pages = spares_.lock()->reply_pages.get();

	if (!reply_pages)
		return make_box<ReplyPages>(xprt_);
	return reply_pages;
}

void Pools::recycle(Works &works)
{
	for (Work *work = works.front(); work; work = work->next) {
		if (work->rw)
			rdmaxx_rw_reset(work->rw.get());
		if (work->reply_pages)
			recycle(move(work->reply_pages));
		static_cast<SendQueueEntry &>(*work) = {};
		work->call = nullptr;
		work->held = 0;
	}

	auto spares = spares_.lock();

	while (Box<Work> work = works.pop_front()) {
		Pool<Work> &pool = work->rw	   ? spares->rdmas :
				   is_small(*work) ? spares->small_sends :
						     spares->sends;

		pool.put(move(work));
	}
}

void Pools::recycle(Box<Sink> sink)
{
	spares_.lock()->sinks.put(move(sink));
}

void Pools::recycle(Box<ReplyPages> reply_pages)
{
	reply_pages->release();
	spares_.lock()->reply_pages.put(move(reply_pages));
}

u64 Pools::trim(bool all)
{
	Works works;
	BoxList<Sink> sinks;
	BoxList<ReplyPages> reply_pages;

	{
		auto spares = spares_.lock();

		spares->small_sends.trim(works, all);
		spares->sends.trim(works, all);
		spares->rdmas.trim(works, all);
		spares->sinks.trim(sinks, all);
		spares->reply_pages.trim(reply_pages, all);
	}
	return bytes_of(works) + bytes_of(sinks) + bytes_of(reply_pages);
}

bool Pools::has_spares()
{
	auto spares = spares_.lock();

	return !spares->small_sends.empty() || !spares->sends.empty() ||
	       !spares->rdmas.empty() || !spares->sinks.empty() ||
	       !spares->reply_pages.empty();
}

} // namespace svcrdma
