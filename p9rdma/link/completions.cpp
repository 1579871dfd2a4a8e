// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/* From a completion to the request that it ends. */
#include "connection.hpp"

namespace p9rdma
{

/* A tag stays taken for as long as a Tflush may name it. */
void Connection::free_buffers(RequestBuffers &buffers)
{
	const Exchange &ended = buffers.exchange;

	if (ended.phase != Phase::none)
		tags_.put(ended.tag);
	if (ended.receive)
		receives_.put(ended.receive);
	if (ended.heir) [[unlikely]]
		run_queue_.wake(*ended.heir);
	credits_.leave_request(ended.receive);
	p9rdma_count(mount_, p9rdma_stat_requests_in_flight, -1);
	/* In place: g++ would clear a temporary, and copy that. */
	new (&buffers.exchange) Exchange;
	buffers.placement.clear();
	buffers_.put(&buffers);
}

Error Connection::advance(RequestBuffers &buffers)
{
	Exchange &exchange = buffers.exchange;

	if (!is_up())
		return Error::none;
	if (exchange.phase == Phase::answered &&
	    buffers.placement.region.begin_closing())
		return sender_.submit(Work::close, buffers);
	if (!buffers.is_quiet())
		return Error::none;
	buffers.placement.region.unmap();
	if (exchange.owner)
		run_queue_.wake(*exchange.owner);
	else if (!exchange.is_in_flight() && !exchange.flushing())
		free_buffers(buffers);
	return Error::none;
}

bool Connection::abandoned_request_names(u32 fid) const
{
	/* The server takes a new connection only once it is done with the old. */
	if (!is_up())
		return false;
	for (const Box<RequestBuffers> &buffers : buffers_.all()) {
		if (!buffers->exchange.owner &&
		    buffers->exchange.request.names(fid))
			return true;
	}
	return false;
}

bool Connection::abandoned_clunk_of(u32 fid) const
{
	for (const Box<RequestBuffers> &buffers : buffers_.all()) {
		const Tmessage &request = buffers->exchange.request;

		if (!buffers->exchange.owner && request.type == tclunk &&
		    request.fid == fid)
			return is_up();
	}
	return false;
}

void Connection::find_depth(rdmaxx_depth &depth, u64 now_us) const
{
	for (const Box<RequestBuffers> &buffers : buffers_.all()) {
		const Exchange &exchange = buffers->exchange;

		if (is_up() && exchange.is_in_flight() &&
		    exchange.request.type != tnotify)
			rdmaxx_depth_add(&depth, RDMAXX_SERVICE,
					 exchange.sent_us, now_us);
	}
}

[[gnu::noinline]] Error Connection::on_flushed(Exchange &exchange,
					       const Header &header)
{
	if (header.type != reply_to(tflush))
		return Error::reply_type;
	if (header.size.get() != sizeof(header))
		return Error::reply_too_large;
	tags_.put(exchange.flush_tag);
	credits_.leave_flush();
	exchange.flush = Phase::answered;
	exchange.phase = Phase::answered;
	return Error::none;
}

Error Connection::on_reply(RequestBuffers &buffers, ConstBytes message,
			   ConstBytes trailer,
			   const rdmaxx_completion &completion)
{
	Exchange &exchange = buffers.exchange;
	Reply reply = TRY(check_reply(message, exchange.request));

	if (!trailer.empty())
		CHECK(check_trailer(trailer, exchange.request, reply));
	exchange.reply = reply;
	if (exchange.request.type != tnotify)
		p9rdma_time(mount_, RDMAXX_SERVICE,
			    rdmaxx_now_us() - exchange.sent_us);
	exchange.receive = static_cast<Receive *>(completion.cookie);
	exchange.phase = Phase::answered;
	if (exchange.flush == Phase::wanted) {
		flushes_.remove(&buffers);
		exchange.flush = Phase::none;
	}
	if (!exchange.awaited)
		buffers.placement.region.note_reply(completion);
	return Error::none;
}

/*
 * A reply that belongs to nobody may be somebody's, mislabelled. That caller
 * would wait for ever, so every fault here ends the connection.
 */
Error Connection::on_receive(const rdmaxx_completion &completion)
{
	auto *receive = static_cast<Receive *>(completion.cookie);
	ConstBytes message = TRY(receive->buffer.claim(completion.bytes));
	const ConstBytes trailer = params_.folds ? take_trailer(message) :
						   ConstBytes();
	const Header header = TRY(check_frame(message));
	const u16 tag = header.tag.get();
	RequestBuffers *buffers = tags_.find(tag);

	p9rdma_count(mount_, p9rdma_stat_received_bytes, completion.bytes);
	watchdog_.note_reply();
	if (!buffers)
		return Error::unknown_tag;

	Exchange &exchange = buffers->exchange;

	if (tag == exchange.tag && exchange.phase == Phase::sent) {
		CHECK(on_reply(*buffers, message, trailer, completion));
	} else if (tag == exchange.flush_tag && exchange.flush == Phase::sent) {
		if (!trailer.empty())
			return Error::reply_size;
		CHECK(on_flushed(exchange, header));
		receives_.put(receive);
	} else {
		return Error::unknown_tag;
	}
	return advance(*buffers);
}

Error Connection::on_done(const Work &work)
{
	if (work.kind == Work::probe)
		watchdog_.note_probe_completed(work.is_read);
	if (work.timed_from_us)
		p9rdma_time(mount_, RDMAXX_WIRE,
			    rdmaxx_now_us() - work.timed_from_us);
	if (!work.awaited)
		return Error::none;
	if (work.kind == Work::close)
		CHECK(work.buffers->placement.region.end_closing());
	work.buffers->exchange.awaited--;
	return advance(*work.buffers);
}

[[gnu::noinline]] Error Connection::on_send(const rdmaxx_completion &completion)
{
	BoxList<Work> done;

	CHECK(sender_.retire(*static_cast<Work *>(completion.cookie), done));
	while (Box<Work> entry = done.pop_front()) {
		const Work work = *entry;

		sender_.recycle(move(entry));
		CHECK(on_done(work));
	}
	return Error::none;
}

Error Connection::on_completion(const rdmaxx_completion &completion,
				u32 &status)
{
	if (completion.outcome == RDMAXX_RECEIVED)
		return on_receive(completion);
	if (completion.outcome == RDMAXX_SENT)
		return on_send(completion);
	if (completion.outcome == RDMAXX_FLUSHED)
		return Error::flushed;
	status = completion.status;
	return Error::link_failed;
}

Error Connection::poll(u32 &status)
{
	u32 count;

	if (!is_up())
		return Error::none;
	do {
		count = rdmaxx_qp_poll(endpoint.qp(), batch_);
		for (const rdmaxx_completion &completion : Span(batch_, count))
			CHECK(on_completion(completion, status));
	} while (count == RDMAXX_POLL_BATCH || !rdmaxx_qp_arm(endpoint.qp()));
	return Error::none;
}

rdmaxx_interrupt Connection::check_interrupt()
{
	if (!is_up())
		return RDMAXX_INTERRUPT_NOT_DUE;

	const rdmaxx_interrupt found =
		rdmaxx_qp_check_interrupt(endpoint.qp(), rdmaxx_now_ms());

	if (found >= RDMAXX_INTERRUPT_LOST)
		p9rdma_count(mount_, p9rdma_stat_interrupts_lost, 1);
	return found;
}

} // namespace p9rdma
