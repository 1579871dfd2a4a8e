// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/* Turns completions into calls that are ready for a thread. */
#include "connection.hpp"

using namespace svcrdma;

namespace
{

Error poll_sends(Queues &queues)
{
	Works done;

	CHECK(queues.sender.collect(done));
	for (const Work *work = done.front(); work; work = work->next) {
		if (!work->call)
			continue;
		note_ready(queues, *work->call);
		queues.ready.push_back(work->call);
	}
	/* This unmaps the Reads, before any thread looks at what they read. */
	queues.finish(done);
	return Error::none;
}

/* Returns whether the next Receive will raise an event. */
Result<bool> poll_receives(Connection &connection)
{
	rdmaxx_completion batch[RDMAXX_POLL_BATCH];
	Queues &queues = *connection.queues;
	const u32 count = rdmaxx_qp_poll(queues.qp.get(), batch);

	for (const rdmaxx_completion &completion : Span(batch, count)) {
		auto *call = static_cast<Call *>(completion.cookie);

		if (completion.outcome != RDMAXX_RECEIVED) {
			queues.sender.diagnose();
			return close_for(connection.xprt, completion);
		}
		call->received = completion.bytes;
		call->stage = Call::arrived;
		queues.ready.push_back(call);
	}
	return count < RDMAXX_POLL_BATCH && rdmaxx_qp_arm(queues.qp.get());
}

/* The next call that may go on. The others are set aside. */
Result<Call *> pick(Connection &connection)
{
	Queues &queues = *connection.queues;

	while (Call *call = queues.ready.pop_front()) {
		if (call->stage != Call::arrived)
			return call;
		CHECK(examine(connection, *call));
		if (admit(connection, *call))
			return call;
	}
	return nullptr;
}

Result<Call *> next(Connection &connection, bool &more)
{
	Queues &queues = *connection.queues;
	Call *call = TRY(pick(connection));
	bool armed = true;

	/*
	 * While calls are queued an event can be swallowed, so the last one
	 * out always looks for more.
	 */
	if (queues.ready.empty()) {
		CHECK(poll_sends(queues));
		if (read_once(connection.has_dropped)) [[unlikely]]
			CHECK(take_back_dropped(connection));
		if (!queues.waiting.empty())
			admit_waiting(connection);
		armed = TRY(poll_receives(connection));
		if (!call)
			call = TRY(pick(connection));
	}
	more = !queues.ready.empty() || !armed;
	return call;
}

} // namespace

svcrdma_call *svcrdma_next(svcxprt_rdma *rdma, bool *more)
{
	Queues *queues = rdma->queues.get();

	*more = false;
	if (!queues || queues->failed)
		return nullptr;

	Result<Call *> call = next(*rdma, *more);

	queues->failed = close_on(*rdma, call.error());
	return call.value();
}
