// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/* Turns completions into calls that are ready for a thread. */
#include "connection.hpp"

using namespace svcrdma;

namespace
{

Error poll_sends(Connection &connection, u64 signal_us)
{
	Queues &queues = *connection.queues;
	Works done;

	CHECK(queues.sender.collect(done));
	for (Work *work = done.front(); work; work = work->next) {
		if (work->call || work->timed.is_on)
			connection.timing.note_complete(*work, signal_us);
		if (!work->call)
			continue;
		note_ready(queues, *work->call);
		queues.ready.push_back(work->call);
	}
	/* This unmaps the Reads, before any thread looks at what they read. */
	queues.finish(done);
	return Error::none;
}

/* The next call that needs a thread. Others are set aside, or wait for Reads. */
Result<Call *> pick(Connection &connection)
{
	Queues &queues = *connection.queues;

	while (Call *call = queues.ready.pop_front()) {
		if (call->stage == Call::arrived) {
			examine(connection, *call);
			if (!admit(connection, *call))
				continue;
		}
		if (!call->held || call->sink ||
		    !TRY(try_start_reads(connection, *call)))
			return call;
	}
	return nullptr;
}

/* What happens seldom, and is for the one caller of svcrdma_next() to deal with. */
[[RDMAXX_COLD, gnu::noinline]] Error attend(Connection &connection)
{
	if (!read_once(connection.is_flushed))
		return take_back_dropped(connection);
	connection.queues->sender.diagnose();
	return close_for(connection.xprt, RDMAXX_FLUSHED, 0);
}

Result<Call *> next(Connection &connection, bool &more)
{
	Queues &queues = *connection.queues;
	Call *call = nullptr;

	/*
	 * While calls are queued an event can be swallowed, so the last one
	 * out always looks for more.
	 */
	for (bool has_looked = false;; has_looked = true) {
		if (!call)
			call = TRY(pick(connection));
		if (has_looked || !queues.ready.empty())
			break;

		const u64 signal_us = connection.timing.take_signal();

		if (queues.sender.is_armed())
			CHECK(poll_sends(connection, signal_us));
		if (read_once(connection.has_dropped) ||
		    read_once(connection.is_flushed)) [[unlikely]]
			CHECK(attend(connection));
		if (!queues.waiting.empty())
			admit_waiting(connection);
		queues.receiver.take_arrivals(queues.ready);
	}
	more = !queues.ready.empty();
	return call;
}

/* Returns whether a thread is still needed. */
[[gnu::flatten, gnu::noinline]] bool
start_reads_without_thread(Connection &connection)
{
	Queues &queues = *connection.queues;

	if (queues.failed)
		return false;
	queues.receiver.take_arrivals(queues.ready);

	Result<Call *> call = pick(connection);

	queues.failed = close_on(connection, call.error());
	if (call.value())
		queues.ready.push_front(call.value());
	return call.value();
}

[[RDMAXX_COLD, gnu::noinline]] void turn_away(const rdmaxx_received &received)
{
	auto *connection = static_cast<Connection *>(received.owner);
	auto *call = static_cast<Call *>(received.cookie);

	/* Any part of it may have been filled. */
	call->message = call->buffer.claim(call->buffer.dma()->length).value();
	if (!connection)
		return;
	connection->queues->sender.diagnose();
	(void)close_for(connection->xprt, received.outcome, received.status);
}

} // namespace

bool svcrdma::take_in(const rdmaxx_received &received)
{
	auto *connection = static_cast<Connection *>(received.owner);
	Call &call = *static_cast<Call *>(received.cookie);

	if (!connection || received.outcome != RDMAXX_RECEIVED) [[unlikely]] {
		turn_away(received);
		return false;
	}
	call.message = call.buffer.claim(received.bytes).value();
	connection->timing.note_arrived(call);

	/* Now, as a thread may have the call as soon as it is added. */
	const bool has_reads = announces_read_list(call.message);

	if (!connection->queues->receiver.add(call)) [[unlikely]] {
		svcrdma_close(connection->xprt, Error::overrun, 0);
		return false;
	}
	if (has_reads && svcrdma_try_busy(connection->xprt))
		svcrdma_end_busy(connection->xprt,
				 start_reads_without_thread(*connection));
	else
		svcrdma_wake(connection->xprt);
	return true;
}

void svcrdma_flushed(svcxprt_rdma *rdma)
{
	write_once(rdma->is_flushed, true);
	svcrdma_wake(rdma->xprt);
}

[[gnu::flatten]] svcrdma_call *svcrdma_next(svcxprt_rdma *rdma, bool *more)
{
	Queues *queues = rdma->queues.get();

	*more = false;
	if (!queues || queues->failed)
		return nullptr;

	Result<Call *> call = next(*rdma, *more);

	queues->failed = close_on(*rdma, call.error());
	return call.value();
}
