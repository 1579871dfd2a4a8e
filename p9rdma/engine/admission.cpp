// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/* Letting messages through the gates, each with a Receive for its reply. */
#include "transport.hpp"

namespace p9rdma
{
namespace
{

void count_buffer(Transport &trans)
{
	trans.buffer_bytes += trans.params.buffer_size;
	p9rdma_count(trans.mount, p9rdma_stat_memory_bytes,
		     trans.params.buffer_size);
}

Error ensure_receive(Transport &trans)
{
	if (!trans.credits.needs_receive())
		return Error::none;
	if (!trans.receives.has_spare()) {
		Box<Receive> fresh = TRY(make_box<Receive>());

		CHECK(fresh->buffer.init(trans.qp.get(),
					 trans.params.buffer_size,
					 DmaBuffer::for_receives));
		CHECK(trans.receives.add(move(fresh)));
		count_buffer(trans);
	}

	Receive *receive = trans.receives.get();

	if (!rdmaxx_post_recv(trans.qp.get(), receive->buffer.dma(), receive))
		return Error::post;
	trans.credits.receive_posted();
	return Error::none;
}

Error ensure_slot(Transport &trans)
{
	if (trans.slots.has_spare())
		return Error::none;

	Box<Slot> fresh = TRY(make_box<Slot>());

	CHECK(fresh->message.init(trans.qp.get(), trans.params.buffer_size,
				  DmaBuffer::for_sends));
	CHECK(fresh->flush_message.init(trans.qp.get(), sizeof(Flush),
					DmaBuffer::for_sends));
	CHECK(trans.sender.make_room_for_slot());
	CHECK(trans.slots.add(move(fresh)));
	count_buffer(trans);
	return Error::none;
}

/* A shortage passes: a reply frees something, or the next tick tries again. */
bool succeeded(Transport &trans, Error error)
{
	if (error == Error::no_memory || error == Error::dma_map)
		count_error(trans, error);
	else
		fail_on(trans, error);
	return error == Error::none;
}

Error send_flush(Transport &trans, Slot &slot)
{
	Exchange &exchange = slot.exchange;
	Bytes out = TRY(slot.flush_message.claim(sizeof(Flush)));

	trans.credits.enter_flush();
	exchange.flush = Phase::queued;
	exchange.flush_tag = trans.tags.take(&slot);
	CHECK(encode(out, Flush{ { sizeof(Flush), tflush, exchange.flush_tag },
				 exchange.tag }));
	p9rdma_count(trans.mount, p9rdma_stat_flushes, 1);
	return trans.sender.submit(Work::flush, slot);
}

Error tag_and_send(Transport &trans, Slot &slot)
{
	Exchange &exchange = slot.exchange;
	const u8 type = exchange.request.type;
	const bool placed = exchange.request.placed;
	Bytes out = slot.outgoing;

	exchange.phase = Phase::queued;
	exchange.access = placed ? Access::open : Access::closed;
	exchange.tag = type == tversion ? trans.tags.take_no_tag(&slot) :
					  trans.tags.take(&slot);
	CHECK(encode(out,
		     Header{ exchange.length,
			     static_cast<u8>(placed ? type | placed_bit : type),
			     exchange.tag }));
	p9rdma_count(trans.mount, p9rdma_stat_requests, 1);
	return trans.sender.submit(Work::request, slot);
}

} // namespace

Error reserve(Transport &trans)
{
	CHECK(ensure_slot(trans));
	return ensure_receive(trans);
}

Slot *admit(Transport &trans)
{
	if (!is_up(trans) || !trans.credits.admits_request() ||
	    !succeeded(trans, reserve(trans)))
		return nullptr;

	Slot *slot = trans.slots.get();

	trans.credits.enter_request();
	p9rdma_count(trans.mount, p9rdma_stat_requests_in_flight, 1);
	slot->outgoing = slot->message.claim(trans.params.buffer_size).value();
	return slot;
}

void admit_waiting(Transport &trans)
{
	while (!trans.flushes.empty() && is_up(trans) &&
	       trans.credits.admits_flush() &&
	       succeeded(trans, ensure_receive(trans)))
		fail_on(trans, send_flush(trans, *trans.flushes.pop_front()));

	while (!trans.clunks.empty() || !trans.waiters.empty()) {
		Slot *slot = admit(trans);

		if (!slot)
			return;
		if (!trans.clunks.empty()) {
			send_clunk(trans, *slot, trans.clunks.pop_front());
			continue;
		}

		Waiter *waiter = trans.waiters.pop_front();

		waiter->slot = slot;
		p9rdma_wake(waiter->call);
	}
}

void send_request(Transport &trans, Slot &slot)
{
	if (is_up(trans))
		fail_on(trans, tag_and_send(trans, slot));
}

} // namespace p9rdma
