// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/* A connection's life, from its ID to the last thing that the device had. */
#include "connection.hpp"

#include <rdmaxx/device.hpp>

namespace p9rdma
{
namespace
{

constexpr u8 most_peer_reads = 16;
/* To rxe, 7 would mean for ever. */
constexpr u8 transport_retries = 6;
/* It does mean that here. A slow server may have no Receive for a while. */
constexpr u8 rnr_retries = 7;

constexpr u32 goodbye_timeout_ms = 500;

u32 connections_made; /* atomic */

} // namespace

Connection::~Connection()
{
	p9rdma_count(mount_, p9rdma_stat_memory_bytes, -buffer_bytes_);
}

Result<rdmaxx_endpoint *> Connection::create_id()
{
	cm_id_.reset(p9rdma_create_id(mount_));
	if (!cm_id_)
		return Error::no_memory;
	return cm_id_.get();
}

Error Connection::create_queues(const p9rdma_options &options)
{
	const u32 nth =
		__atomic_fetch_add(&connections_made, 1, __ATOMIC_RELAXED);
	rdmaxx_device_limits limits;

	rdmaxx_query_device(cm_id_.get(), &limits);
	params_ = TRY(propose_params(options, limits));
	params_.offers_resuming = p9rdma_reconnect_timeout_ms();
	pd_.reset(rdmaxx_pd_create(rdmaxx_device_of(cm_id_.get())));
	if (pd_)
		qp_.reset(rdmaxx_qp_create(
			cm_id_.get(), pd_.get(), &params_.queues,
			choose_vector(limits, nth), nullptr));
	if (!qp_)
		return Error::queue_pair;
	CHECK(slots_.init(params_.window));
	/* Those posted, and one that each caller is reading. */
	CHECK(receives_.init(params_.queues.recv_depth + params_.window));
	CHECK(tags_.init(params_.queues.recv_depth));
	return sender_.init(mount_, qp_.get(), params_);
}

int Connection::connect(const ResumeOffer &offer)
{
	const PrivateData lesser = { PrivateData::offer, PrivateData::placing,
				     PrivateData::none, 0 };
	const void *offered = params_.offers_resuming ? &offer.terms : &lesser;
	const u8 length = params_.offers_resuming ? sizeof(offer) :
						    sizeof(lesser);
	const bool offers = params_.region_pages;
	const rdmaxx_conn_param param = {
		.private_data = offers ? offered : nullptr,
		.private_data_len = offers ? length : u8{},
		.responder_resources = static_cast<u8>(
			min<u32>(params_.peer_reads, most_peer_reads)),
		/* For the probe, which on iWARP must be a Read. */
		.initiator_depth = params_.iwarp,
		.retry_count = transport_retries,
		.rnr_retry_count = rnr_retries,
	};

	return rdmaxx_qp_connect(qp_.get(), &param);
}

/* With one slot made now, a mount can always go on when memory is short. */
Error Connection::establish(const p9rdma_options &options,
			    const p9rdma_cm_event &event)
{
	was_accepted_ = true;
	CHECK(settle_params(params_, options, event));
	credits_.open(params_.window, params_.credits);
	CHECK(reserve());
	watchdog_.start(params_);

	const p9rdma_conn_info info = {
		.msize = params_.msize,
		.inline_size = params_.buffer_size,
		.credits = params_.credits,
		.window = credits_.most_requests(),
		.extended = params_.extended,
		.resumes = params_.resumes,
		.msize_lowered = !params_.extended &&
				 params_.msize < options.msize,
		.reads_denied = params_.iwarp && !params_.may_read,
	};

	p9rdma_note_connected(mount_, &info);
	p9rdma_count(mount_, p9rdma_stat_connected, 1);
	return Error::none;
}

void Connection::step(Event event)
{
	state_ = next_state(state_, event);
}

void Connection::wake_callers()
{
	for (const Box<Slot> &slot : slots_.all()) {
		if (slot->exchange.caller)
			p9rdma_wake(slot->exchange.caller);
	}
}

void Connection::fail(Error cause)
{
	if (is_up()) {
		p9rdma_count(mount_, p9rdma_stat_connected, -1);
		p9rdma_count(mount_, p9rdma_stat_requests_in_flight,
			     -s64{ requests() });
		wake_callers();
	}
	if (cause_ == Error::none)
		cause_ = cause;
	step(Event::failed);
}

/* If it is lost, the server keeps our files open until its lease ends. */
void Connection::say_goodbye()
{
	const Work *last = sender_.post_goodbye(params_.may_read);
	const u64 deadline_ms = rdmaxx_now_ms() + goodbye_timeout_ms;

	while (last && rdmaxx_now_ms() < deadline_ms) {
		const u32 count = rdmaxx_qp_poll(qp_.get(), batch_);

		for (const rdmaxx_completion &completion :
		     Span(batch_, count)) {
			if (completion.cookie == last ||
			    completion.outcome > RDMAXX_SENT)
				return;
		}
		rdmaxx_pause(1);
	}
}

void Connection::stop()
{
	if (says_goodbye_)
		say_goodbye();
	if (was_accepted_ && params_.iwarp)
		rdmaxx_qp_abort(qp_.get());
	if (qp_)
		rdmaxx_qp_stop(qp_.get());
}

void Connection::unmap()
{
	for (const Box<Slot> &slot : slots_.all()) {
		slot->placement.unmap();
		slot->message.unmap();
		slot->flush_message.unmap();
	}
	for (const Box<Receive> &receive : receives_.all())
		receive->buffer.unmap();
	wake_callers();
}

void Connection::release()
{
	for (const Box<Slot> &slot : slots_.all())
		slot->placement.destroy_region();
	qp_.reset();
	pd_.reset();
	cm_id_.reset();
}

} // namespace p9rdma
