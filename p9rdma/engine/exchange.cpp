// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/* From a completion to the request that it ends. */
#include "transport.hpp"

namespace p9rdma
{
namespace
{

/* A tag stays taken for as long as a Tflush may name it. */
void free_slot(Transport &trans, Slot &slot)
{
	const Exchange ended = take(slot.exchange);

	if (ended.phase != Phase::none)
		trans.tags.put(ended.tag);
	if (ended.receive)
		trans.receives.put(ended.receive);
	trans.credits.leave_request(ended.receive);
	p9rdma_count(trans.mount, p9rdma_stat_requests_in_flight, -1);
	slot.placement.clear();
	trans.slots.put(&slot);
	while (!slot.held.empty())
		review_fid(trans, slot.held.pop_front());
}

void close_access(Transport &trans, Slot &slot)
{
	if (!is_up(trans) || slot.exchange.access != Access::open)
		return;
	slot.exchange.access = Access::closing;
	fail_on(trans, trans.sender.submit(Work::close, slot));
}

Error on_flushed(Transport &trans, Exchange &exchange, const Header &header)
{
	if (header.type != reply_to(tflush))
		return Error::reply_type;
	if (header.size.get() != sizeof(header))
		return Error::reply_too_large;
	trans.tags.put(exchange.flush_tag);
	trans.credits.leave_flush();
	exchange.flush = Phase::answered;
	exchange.phase = Phase::answered;
	return Error::none;
}

Error on_reply(Transport &trans, Slot &slot, ConstBytes message,
	       const rdmaxx_completion &completion)
{
	Exchange &exchange = slot.exchange;

	exchange.reply = TRY(check_reply(message, exchange.request));
	exchange.receive = static_cast<Receive *>(completion.cookie);
	exchange.phase = Phase::answered;
	if (exchange.flush == Phase::wanted) {
		trans.flushes.remove(&slot);
		exchange.flush = Phase::none;
	}
	/* An invalidation counts only if no registration can come after it. */
	if (completion.invalidated && !exchange.awaited &&
	    completion.key == slot.placement.remote().key)
		exchange.access = Access::closed;
	return Error::none;
}

/*
 * A reply that belongs to nobody may be somebody's, mislabelled. That caller
 * would wait for ever, so every fault here ends the connection.
 */
Error on_receive(Transport &trans, const rdmaxx_completion &completion)
{
	auto *receive = static_cast<Receive *>(completion.cookie);
	const ConstBytes message = TRY(receive->buffer.claim(completion.bytes));
	const Header header = TRY(check_frame(message));
	const u16 tag = header.tag.get();
	Slot *slot = trans.tags.find(tag);

	p9rdma_count(trans.mount, p9rdma_stat_received_bytes,
		     s64(message.size()));
	trans.watchdog.silent_ticks = 0;
	trans.watchdog.heard = true;
	if (!slot)
		return Error::unknown_tag;

	Exchange &exchange = slot->exchange;

	if (tag == exchange.tag && exchange.phase == Phase::sent) {
		CHECK(on_reply(trans, *slot, message, completion));
	} else if (tag == exchange.flush_tag && exchange.flush == Phase::sent) {
		CHECK(on_flushed(trans, exchange, header));
		trans.receives.put(receive);
	} else {
		return Error::unknown_tag;
	}
	advance(trans, *slot);
	return Error::none;
}

void on_work_done(Transport &trans, const Work &work)
{
	if (work.kind == Work::probe) {
		trans.watchdog.probing = false;
		trans.watchdog.silent_ticks = 0;
	}
	if (!work.awaited)
		return;
	work.slot->exchange.awaited--;
	if (work.kind == Work::close)
		work.slot->exchange.access = Access::closed;
	advance(trans, *work.slot);
}

Error on_send(Transport &trans, const rdmaxx_completion &completion)
{
	BoxList<Work> done;

	CHECK(trans.sender.retire(*static_cast<Work *>(completion.cookie),
				  done));
	while (Box<Work> work = done.pop_front()) {
		const Work copy = *work;

		trans.sender.recycle(move(work));
		on_work_done(trans, copy);
	}
	return Error::none;
}

void on_completion(Transport &trans, const rdmaxx_completion &completion)
{
	switch (completion.outcome) {
	case RDMAXX_RECEIVED:
		return fail_on(trans, on_receive(trans, completion));
	case RDMAXX_SENT:
		return fail_on(trans, on_send(trans, completion));
	case RDMAXX_FLUSHED:
		return fail_on(trans, Error::flushed);
	case RDMAXX_FAILED:
		return fail_on(trans, Error::link_failed, completion.failure);
	}
}

} // namespace

void poll(Transport &trans)
{
	rdmaxx_completion batch[RDMAXX_POLL_BATCH];

	while (is_up(trans)) {
		const u32 count = rdmaxx_qp_poll(trans.qp.get(), batch);

		for (const rdmaxx_completion &completion : Span(batch, count)) {
			if (is_up(trans))
				on_completion(trans, completion);
		}
		if (count < RDMAXX_POLL_BATCH && is_up(trans) &&
		    rdmaxx_qp_arm(trans.qp.get()))
			break;
	}
	admit_waiting(trans);
}

void poll_if_signalled(Transport &trans)
{
	if (p9rdma_take_signal(trans.mount))
		poll(trans);
}

void advance(Transport &trans, Slot &slot)
{
	const Exchange &exchange = slot.exchange;
	const bool in_flight = exchange.phase == Phase::queued ||
			       exchange.phase == Phase::sent;

	if (exchange.phase == Phase::answered)
		close_access(trans, slot);
	if (!is_up(trans) || !exchange.quiet())
		return;
	slot.placement.unmap();
	if (exchange.caller)
		p9rdma_wake(exchange.caller);
	else if (!in_flight && !exchange.flushing())
		free_slot(trans, slot);
}

} // namespace p9rdma

void p9rdma_on_device_event(p9_trans_rdma *trans, const char *failure)
{
	using namespace p9rdma;

	const Lock lock(*trans);

	poll_if_signalled(*trans);
	if (failure)
		fail_on(*trans, Error::link_failed, failure);
}
