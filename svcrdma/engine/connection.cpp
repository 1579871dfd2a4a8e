// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/* A connection's life, from the client's request to the last free. */
#include "connection.hpp"

using namespace svcrdma;

namespace
{

/* The peer retries for ever. */
constexpr u8 endless_rnr_retries = 7;

/* A driver may promise more SGEs than it can fit in a queue of this depth. */
Error create_qp(Connection &connection, rdmaxx_endpoint *endpoint, ib_pd *pd,
		const svcrdma_request &request)
{
	ConnParams &params = connection.params;
	Queues &queues = *connection.queues;
	rdmaxx_device_limits limits = queues.device->limits();
	const u32 vector = queues.device->next_vector();

	params = TRY(negotiate(limits, request));
	CHECK(queues.receiver.init(connection.xprt, *queues.device, pd, params,
				   vector));
	for (;;) {
		queues.qp.reset(rdmaxx_qp_create(endpoint, pd, &params.qp,
						 vector, queues.receiver.rq()));
		if (queues.qp)
			return Error::none;
		limits.send_sges = params.qp.send_sges / 2;
		if (!limits.send_sges)
			return Error::queue_pair;
		params = TRY(negotiate(limits, request));
	}
}

Error prepare(Connection &connection, rdmaxx_endpoint *endpoint,
	      const svcrdma_request &request)
{
	const ConnParams &params = connection.params;

	connection.queues = TRY(make_box<Queues>());

	Queues &queues = *connection.queues;

	queues.device = TRY(connection.server->devices.get(endpoint));

	ib_pd *pd = TRY(queues.device->domain_for(queues.own_pd));

	CHECK(create_qp(connection, endpoint, pd, request));
	CHECK(queues.held_charge.init(connection.xprt,
				      &connection.server->held_limit));
	CHECK(queues.pools.init(connection.xprt, queues.qp.get(), pd,
				queues.device->limits().node,
				params.info.reply_inline));
	CHECK(queues.sender.init(connection.xprt, queues.qp.get(),
				 queues.receiver, params));
	connection.credits = TRY(Array<Credit>::make(params.qp.recv_depth));
	queues.receiver.attach(queues.qp.get(), &connection,
			       connection.credits.span());
	return Error::none;
}

Error accept(Connection &connection, rdmaxx_endpoint *endpoint,
	     const svcrdma_request &request)
{
	CHECK(prepare(connection, endpoint, request));

	const ConnParams &params = connection.params;
	const wire::PrivateData ours = our_private_data(params);
	/* We expose no memory. Only Receives that are shared can run out. */
	const rdmaxx_conn_param param = {
		.private_data = &ours,
		.private_data_len = sizeof(ours),
		.responder_resources = 0,
		.initiator_depth = params.reads_in_flight,
		.retry_count = 0,
		.rnr_retry_count = params.info.shares_receives ?
					   endless_rnr_retries :
					   u8{},
	};

	if (!svc_rdma_post_recvs(&connection))
		return Error::no_receives;
	connection.is_accepted =
		rdmaxx_qp_accept(connection.queues->qp.get(), &param);
	return connection.is_accepted ? Error::none : Error::accept;
}

void count_own_call(const Connection &connection, long change)
{
	svcrdma_count(connection.xprt, svcrdma_stat_memory_bytes,
		      change * CallSet::bytes_of_one(
				       connection.params.info.call_inline));
}

/* For a call that the shutdown has found, once the device has stopped. */
void abandon(Connection &connection, Call &call)
{
	Queues &queues = *connection.queues;

	/* nfsd may be stuck for longer than the device lasts. */
	if (call.stage == Call::with_nfsd) {
		call.set->remove(call);
		count_own_call(connection, 1);
		return;
	}
	/* It is freed after the Reads that fill it are unmapped. */
	if (call.sink)
		queues.pools.recycle(move(call.sink));
	call.flat.reset();
	call.held = 0;
	(void)queues.receiver.release(call);
}

} // namespace

Error Queues::submit(Works &works)
{
	Works done;

	CHECK(sender.submit(works, done));
	if (!done.empty())
		finish(done);
	return Error::none;
}

[[gnu::flatten, gnu::noinline]] void Queues::finish(Works &done)
{
	u64 held = 0;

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

/* Not inlined, so that a tracer finds it on the live path. */
[[gnu::noinline]] bool svc_rdma_post_recvs(svcxprt_rdma *rdma)
{
	return rdma->queues->receiver.post_first() == Error::none;
}

svcxprt_rdma *svcrdma_create(svcrdma_xprt *xprt, svcrdma_server *server)
{
	Box<Connection> connection = make_box<Connection>().value();

	if (connection) {
		connection->xprt = xprt;
		connection->server = server;
		connection->timing.init(xprt);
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
	Queues *queues = rdma->queues.get();

	if (queues && queues->qp) {
		if (rdma->params.read_needs_region)
			rdmaxx_qp_abort(queues->qp.get());
		queues->receiver.detach(rdma->is_accepted);
		rdmaxx_qp_stop(queues->qp.get());
		for (const Credit &credit : rdma->credits.span()) {
			if (credit.call)
				abandon(*rdma, *credit.call);
		}
	}
	rdma->queues.reset();
}

void svcrdma_destroy(svcxprt_rdma *rdma)
{
	for (const Credit &credit : rdma->credits.span()) {
		if (!credit.call)
			continue;
		destroy(credit.call);
		count_own_call(*rdma, -1);
	}
	destroy(rdma);
}
