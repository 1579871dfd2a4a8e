// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
#include "sender.hpp"

namespace p9rdma
{

/* Enough entries for a full queue, and for probes and a goodbye behind it. */
Error Sender::init(p9rdma_mount *mount, rdmaxx_qp *qp, const ConnParams &params)
{
	mount_ = mount;
	qp_ = qp;
	regions_ = params.regions;
	queue_.set_depth(params.queues.send_depth);
	return add_spares(params.queues.send_depth + 3);
}

/* A request can have one entry of each of its kinds waiting. */
Error Sender::make_room_for_request()
{
	return add_spares(Work::probe);
}

[[gnu::noinline]] Error Sender::add_spares(u32 count)
{
	BoxList<Work> fresh;

	for (; count; count--)
		fresh.push_front(TRY(make_box<Work>()));
	while (!fresh.empty())
		recycle(fresh.pop_front());
	return Error::none;
}

void Sender::recycle(Box<Work> work)
{
	spares_.push_front(move(work));
}

/*
 * A reply proves that its request's Send is done, unless the server guessed
 * the tag. That would matter only if a registration were still to come, so
 * only a request that has one asks for a completion, or one that is timed.
 */
[[gnu::flatten, gnu::noinline]] Error Sender::submit(Work::Kind kind,
						     RequestBuffers &buffers)
{
	Work work;

	work.kind = kind;
	work.buffers = &buffers;
	work.awaited = kind != Work::flush && buffers.exchange.request.placed;
	if (kind == Work::request && !(++requests_ % RDMAXX_SENDS_PER_SAMPLE))
		work.timed_from_us = buffers.exchange.sent_us;
	work.signalled = work.awaited || work.timed_from_us;
	if (work.awaited && kind == Work::request)
		work.slots += regions_.slots_to_open();
	buffers.exchange.awaited += work.awaited;
	return submit(work);
}

Error Sender::submit_probe(bool read)
{
	Work work;

	work.is_read = read;
	work.signalled = true;
	return submit(work);
}

const Work *Sender::post_goodbye(bool read)
{
	Work goodbye;

	goodbye.kind = Work::goodbye;
	if (queue_.waiting() || submit(goodbye) != Error::none)
		return nullptr;

	const Work *probe = spares_.front();

	return submit_probe(read) == Error::none && !queue_.waiting() ? probe :
									nullptr;
}

Error Sender::submit(const Work &work)
{
	Box<Work> entry = spares_.pop_front();
	BoxList<Work> one;

	if (!entry)
		return broken();
	*entry = work;
	one.push_back(move(entry));
	queue_.submit(one);
	return post_admitted();
}

Error Sender::retire(const Work &completed, BoxList<Work> &done)
{
	CHECK(queue_.retire(completed, done));
	return post_admitted();
}

Error Sender::post_admitted()
{
	while (Work *work = queue_.admit()) {
		if (!post(*work))
			return Error::post;
	}
	return Error::none;
}

bool Sender::post(Work &work)
{
	void *cookie = work.signalled ? &work : nullptr;

	if (work.kind == Work::probe)
		return rdmaxx_post_probe(qp_, work.is_read, cookie);
	if (work.kind == Work::close)
		return work.buffers->placement.region.post_close(qp_, regions_,
								 &work);

	rdmaxx_chain chain{};
	rdmaxx_send send{};

	send.cookie = cookie;
	if (work.kind == Work::goodbye)
		return rdmaxx_post_chain(qp_, &chain, &send);

	RequestBuffers &buffers = *work.buffers;

	if (work.kind == Work::flush) {
		buffers.exchange.flush = Phase::sent;
		send.dma = buffers.flush_message.dma();
		send.length = flush_size;
	} else {
		if (buffers.exchange.request.placed)
			buffers.placement.region.chain_open(chain, regions_);
		buffers.exchange.phase = Phase::sent;
		send.dma = buffers.message.dma();
		send.length = buffers.exchange.length;
	}
	p9rdma_count(mount_, p9rdma_stat_sent_bytes, send.length);
	return rdmaxx_post_chain(qp_, &chain, &send);
}

} // namespace p9rdma
