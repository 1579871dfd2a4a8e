// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/* Sending within the credits, each message with a Receive for its reply. */
#include "connection.hpp"

namespace p9rdma
{

void Connection::count_buffer()
{
	buffer_bytes_ += params_.buffer_size;
	p9rdma_count(mount_, p9rdma_stat_memory_bytes, params_.buffer_size);
}

Error Connection::reserve_receive()
{
	if (!credits_.needs_receive())
		return Error::none;
	if (!receives_.has_spare()) {
		Box<Receive> fresh = TRY(make_box<Receive>());

		CHECK(fresh->buffer.init(endpoint.pd(), params_.buffer_size,
					 DmaBuffer::for_receives));
		CHECK(receives_.add(move(fresh)));
		count_buffer();
	}

	Receive *receive = receives_.get();

	if (!rdmaxx_post_recv(endpoint.qp(), receive->buffer.dma(), receive))
		return Error::post;
	credits_.receive_posted();
	return Error::none;
}

Error Connection::reserve_buffers()
{
	if (buffers_.has_spare())
		return Error::none;

	Box<RequestBuffers> fresh = TRY(make_box<RequestBuffers>());

	CHECK(fresh->message.init(endpoint.pd(), params_.buffer_size,
				  DmaBuffer::for_sends));
	CHECK(fresh->flush_message.init(endpoint.pd(), flush_size,
					DmaBuffer::for_sends));
	CHECK(sender_.make_room_for_request());
	CHECK(buffers_.add(move(fresh)));
	count_buffer();
	return Error::none;
}

Error Connection::reserve()
{
	if (!credits_.admits_request())
		return Error::none;
	CHECK(reserve_buffers());
	return reserve_receive();
}

Result<RequestBuffers *> Connection::admit(Task &owner)
{
	if (!is_up() || !credits_.admits_request())
		return nullptr;
	CHECK(reserve());

	RequestBuffers *buffers = buffers_.get();

	credits_.enter_request();
	p9rdma_count(mount_, p9rdma_stat_requests_in_flight, 1);
	buffers->exchange.owner = &owner;
	buffers->outgoing = buffers->message.claim(params_.buffer_size).value();
	return buffers;
}

Error Connection::prepare_placement(RequestBuffers &buffers)
{
	return buffers.placement.prepare(mount_, endpoint.qp(),
					 params_.regions.max_pages);
}

Error Connection::send_request(RequestBuffers &buffers)
{
	Exchange &exchange = buffers.exchange;
	const u8 type = exchange.request.type;
	const bool placed = exchange.request.placed;
	Bytes out = buffers.outgoing;

	if (!is_up())
		return Error::none;
	exchange.phase = Phase::queued;
	exchange.sent_us = rdmaxx_now_us();
	if (placed)
		buffers.placement.region.begin_opening();
	exchange.tag = type == tversion ? tags_.take_no_tag(&buffers) :
					  tags_.take(&buffers);
	CHECK(encode(out,
		     Header{ exchange.length - exchange.trailer_length,
			     static_cast<u8>(placed ? type | placed_bit : type),
			     exchange.tag }));
	p9rdma_count(mount_, p9rdma_stat_requests, 1);
	return sender_.submit(Work::request, buffers);
}

/* Flushing a Tclunk would only leave it to be sent again. */
void Connection::request_flush(RequestBuffers &buffers)
{
	Exchange &exchange = buffers.exchange;

	if (exchange.phase == Phase::answered ||
	    exchange.flush != Phase::none || exchange.request.type == tclunk ||
	    exchange.request.type == tversion)
		return;
	exchange.flush = Phase::wanted;
	flushes_.push_back(&buffers);
}

Error Connection::send_flush(RequestBuffers &buffers)
{
	Exchange &exchange = buffers.exchange;
	const Bytes out = TRY(buffers.flush_message.claim(flush_size));

	credits_.enter_flush();
	exchange.flush = Phase::queued;
	exchange.flush_tag = tags_.take(&buffers);
	CHECK(p9::encode_message(out, exchange.flush_tag,
				 p9::Tflush{ exchange.tag })
		      .error());
	p9rdma_count(mount_, p9rdma_stat_flushes, 1);
	return sender_.submit(Work::flush, buffers);
}

Error Connection::send_flushes()
{
	while (!flushes_.empty() && is_up() && credits_.admits_flush()) {
		CHECK(reserve_receive());
		CHECK(send_flush(*flushes_.pop_front()));
	}
	return Error::none;
}

Error Connection::check_link()
{
	const Watchdog::Probe probe = TRY(watchdog_.tick());

	if (probe == Watchdog::none)
		return Error::none;
	p9rdma_count(mount_, p9rdma_stat_probes, 1);
	return sender_.submit_probe(probe == Watchdog::read);
}

} // namespace p9rdma
