// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/* A connection's life, from the client's request to the last free. */
#include "connection.hpp"

using namespace svcrdma;

namespace
{

/* A driver may promise more SGEs than it can fit in a queue of this depth. */
Error create_qp(Connection &connection, rdmaxx_endpoint *endpoint,
		const svcrdma_request &request)
{
	ConnParams &params = connection.params;
	Queues &queues = *connection.queues;
	rdmaxx_device_limits limits = queues.device->limits();
	ib_pd *pd = TRY(queues.device->domain_for(queues.own_pd));
	const u32 vector = queues.device->next_vector();

	do {
		params = TRY(negotiate(limits, request));
		queues.qp.reset(
			rdmaxx_qp_create(endpoint, pd, &params.qp, vector));
		if (queues.qp)
			return Error::none;
		limits.send_sges = params.qp.send_sges / 2;
	} while (limits.send_sges);
	return Error::queue_pair;
}

Error accept(Connection &connection, rdmaxx_endpoint *endpoint,
	     const svcrdma_request &request)
{
	connection.queues = TRY(make_box<Queues>());
	connection.queues->device =
		TRY(connection.server->devices.get(endpoint));
	CHECK(create_qp(connection, endpoint, request));

	const ConnParams &params = connection.params;
	const wire::PrivateData ours = our_private_data(params);
	/* We expose no memory, and each credit that we grant has its Receive. */
	const rdmaxx_conn_param param = {
		.private_data = &ours,
		.private_data_len = sizeof(ours),
		.responder_resources = 0,
		.initiator_depth = params.reads_in_flight,
		.retry_count = 0,
		.rnr_retry_count = 0,
	};
	Queues &queues = *connection.queues;

	CHECK(queues.held_charge.init(connection.xprt,
				      &connection.server->held_limit));
	CHECK(queues.pools.init(connection.xprt, queues.qp.get(),
				params.info.reply_inline));
	CHECK(queues.sender.init(connection.xprt, queues.qp.get(), params));
	if (!svc_rdma_post_recvs(&connection))
		return Error::no_receives;
	if (!rdmaxx_qp_accept(queues.qp.get(), &param))
		return Error::accept;
	return Error::none;
}

void count_call(const Connection &connection, long change)
{
	const u32 bytes = sizeof(Call) + connection.params.info.call_inline;

	svcrdma_count(connection.xprt, svcrdma_stat_memory_bytes,
		      change * bytes);
}

void free_call(const Connection &connection, Box<Call> &call)
{
	if (call)
		count_call(connection, -1);
	call.reset();
}

Error post_first_receives(Connection &connection)
{
	const u32 count = connection.params.qp.recv_depth;
	rdmaxx_qp *qp = connection.queues->qp.get();

	connection.calls = TRY(Array<Box<Call>>::make(count));
	for (Box<Call> &call : connection.calls.span()) {
		call = TRY(make_box<Call>());
		count_call(connection, 1);
		CHECK(call->buffer.init(qp, connection.params.info.call_inline,
					DmaBuffer::for_receives));
		CHECK(post_receive(qp, *call));
	}
	return Error::none;
}

} // namespace

Error Queues::submit(Works &works)
{
	Works done;

	CHECK(sender.submit(works, done));
	finish(done);
	return Error::none;
}

void Queues::finish(Works &done)
{
	u64 held = 0;

	if (done.empty())
		return;
	for (const Work *work = done.front(); work; work = work->next)
		held += work->held;
	pools.recycle(done);
	held_charge.release(held);
}

void Queues::take_back(Call &call)
{
	call.stage = Call::ours;
	if (call.sink)
		pools.recycle(move(call.sink));
	if (call.reply_pages)
		pools.recycle(move(call.reply_pages));
	held_charge.release(take(call.held));
}

int svcrdma::close_on(Connection &connection, Error error)
{
	if (error != Error::none && error != Error::closed)
		svcrdma_close(connection.xprt, error, 0);
	return to_errno(error);
}

/* Not inlined, so that a tracer finds it on the live path. */
[[gnu::noinline]] bool svc_rdma_post_recvs(svcxprt_rdma *rdma)
{
	return post_first_receives(*rdma) == Error::none;
}

svcxprt_rdma *svcrdma_create(svcrdma_xprt *xprt, svcrdma_server *server)
{
	Box<Connection> connection = make_box<Connection>().value();

	if (connection) {
		connection->xprt = xprt;
		connection->server = server;
	}
	return connection.leak();
}

void svcrdma_accept(svcxprt_rdma *rdma, rdmaxx_endpoint *endpoint,
		    const svcrdma_request *request, svcrdma_conn_info *params)
{
	*params = {};
	rdma->accepted_ms = request->now_ms;
	if (close_on(*rdma, accept(*rdma, endpoint, *request)))
		svcrdma_shutdown(rdma);
	else
		*params = rdma->params.info;
}

void svcrdma_shutdown(svcxprt_rdma *rdma)
{
	if (rdmaxx_qp *qp = rdma->queues ? rdma->queues->qp.get() : nullptr) {
		if (rdma->params.read_needs_region)
			rdmaxx_qp_abort(qp);
		rdmaxx_qp_stop(qp);
	}
	/* An NFSv4.1 session can keep a closed connection for a long time. */
	for (Box<Call> &call : rdma->calls.span()) {
		if (call && call->stage == Call::with_nfsd) {
			call->buffer.unmap();
			continue;
		}
		/* It is freed after the Reads that fill it are unmapped. */
		if (call && call->sink)
			rdma->queues->pools.recycle(move(call->sink));
		free_call(*rdma, call);
	}
	rdma->queues.reset();
}

void svcrdma_destroy(svcxprt_rdma *rdma)
{
	for (Box<Call> &call : rdma->calls.span())
		free_call(*rdma, call);
	destroy(rdma);
}
