// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/* Turns completions into calls that are ready for a thread. */
#include "connection.hpp"

using namespace svcrdma;

namespace
{

Error poll_sends(Link &link)
{
	Works done;

	CHECK(link.sender.collect(done));
	for (const Work *work = done.front(); work; work = work->next) {
		if (!work->call)
			continue;
		note_ready(link, *work->call);
		link.ready.push_back(work->call);
	}
	/* This unmaps the Reads, before any thread looks at what they read. */
	link.finish(done);
	return Error::none;
}

/* Returns whether the next Receive will raise an event. */
Result<bool> poll_receives(Connection &connection)
{
	rdmaxx_completion batch[RDMAXX_POLL_BATCH];
	Link &link = *connection.link;
	const u32 count = rdmaxx_qp_poll(link.qp.get(), batch);

	for (const rdmaxx_completion &completion : Span(batch, count)) {
		auto *call = static_cast<Call *>(completion.cookie);

		if (completion.outcome != RDMAXX_RECEIVED) {
			link.sender.diagnose();
			return close_for(connection.xprt, completion);
		}
		call->received = completion.bytes;
		call->stage = Call::arrived;
		link.ready.push_back(call);
	}
	return count < RDMAXX_POLL_BATCH && rdmaxx_qp_arm(link.qp.get());
}

/* The next call that may go on. The others are set aside. */
Result<Call *> pick(Connection &connection)
{
	Link &link = *connection.link;

	while (Call *call = link.ready.pop_front()) {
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
	Link &link = *connection.link;
	Call *call = TRY(pick(connection));
	bool armed = true;

	/*
	 * While calls are queued an event can be swallowed, so the last one
	 * out always looks for more.
	 */
	if (link.ready.empty()) {
		CHECK(poll_sends(link));
		if (read_once(connection.has_dropped)) [[unlikely]]
			CHECK(take_back_dropped(connection));
		if (!link.waiting.empty())
			admit_waiting(connection);
		armed = TRY(poll_receives(connection));
		if (!call)
			call = TRY(pick(connection));
	}
	more = !link.ready.empty() || !armed;
	return call;
}

} // namespace

svcrdma_call *svcrdma_next(svcxprt_rdma *rdma, bool *more)
{
	Link *link = rdma->link.get();

	*more = false;
	if (!link || link->failed)
		return nullptr;

	Result<Call *> call = next(*rdma, *more);

	link->failed = close_on(*rdma, call.error());
	return call.value();
}
