// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/* A connection's life, from its ID to the last thing that the device had. */
#include "connection.hpp"

namespace p9rdma
{
namespace
{

constexpr u32 goodbye_timeout_ms = 500;

} // namespace

Connection::~Connection()
{
	p9rdma_count(mount_, p9rdma_stat_memory_bytes, -buffer_bytes_);
}

Error Connection::create_queues(const p9rdma_options &options)
{
	params_ = TRY(propose_params(options, endpoint.limits()));
	params_.offers_resuming = options.needs_handles ||
				  p9rdma_reconnect_timeout_ms();
	CHECK(endpoint.create_queue_pair(params_.queues));
	CHECK(buffers_.init(params_.window));
	/* Those posted, and one that each caller is reading. */
	CHECK(receives_.init(params_.queues.recv_depth + params_.window));
	CHECK(tags_.init(params_.queues.recv_depth));
	return sender_.init(mount_, endpoint.qp(), params_);
}

/* With one request's buffers made now, a mount can always go on when memory is short. */
Error Connection::establish(const p9rdma_options &options,
			    const rdmaxx_cm_event &event)
{
	CHECK(settle_params(params_, options, event));
	credits_.open(params_.window, params_.credits);
	CHECK(reserve());
	watchdog_.start({ .is_iwarp = params_.iwarp,
			  .may_read = params_.may_read,
			  .server_has_receives = params_.extended });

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

void Connection::wake_tasks()
{
	for (const Box<RequestBuffers> &buffers : buffers_.all()) {
		const Exchange &exchange = buffers->exchange;

		if (exchange.owner)
			run_queue_.wake(*exchange.owner);
		else if (exchange.heir && is_up())
			run_queue_.wake(*exchange.heir);
	}
}

void Connection::fail(Error cause)
{
	if (is_up()) {
		p9rdma_count(mount_, p9rdma_stat_connected, -1);
		p9rdma_count(mount_, p9rdma_stat_requests_in_flight,
			     -s64{ requests() });
		wake_tasks();
	}
	endpoint.fail(cause);
}

/* If it is lost, the server keeps our files open until its lease ends. */
void Connection::say_goodbye()
{
	const Work *last = sender_.post_goodbye(params_.may_read);
	const u64 deadline_ms = rdmaxx_now_ms() + goodbye_timeout_ms;

	while (last && rdmaxx_now_ms() < deadline_ms) {
		const u32 count = rdmaxx_qp_poll(endpoint.qp(), batch_);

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
	endpoint.stop();
}

void Connection::unmap()
{
	for (const Box<RequestBuffers> &buffers : buffers_.all()) {
		buffers->placement.region.unmap();
		buffers->message.unmap();
		buffers->flush_message.unmap();
	}
	for (const Box<Receive> &receive : receives_.all())
		receive->buffer.unmap();
	wake_tasks();
}

void Connection::release()
{
	for (const Box<RequestBuffers> &buffers : buffers_.all())
		buffers->placement.region.destroy();
	endpoint.release();
}

} // namespace p9rdma
