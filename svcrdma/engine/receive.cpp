// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/* From a filled Receive to an RPC for nfsd, by way of any RDMA Reads. */
#include "connection.hpp"
#include "protocol/binding.hpp"
#include "rdma_builder.hpp"

using namespace svcrdma;

namespace
{

/* The first pass over a call's plan: what the device must fetch. */
struct Fetcher {
	RdmaBuilder builder;
	const Sink &sink;
	u32 bytes = 0;

	static Error local(u32, ConstBytes)
	{
		return Error::none;
	}

	Error remote(u32 at, const Segment &segment)
	{
		bytes += segment.length;
		CHECK(builder.aim(segment));
		return builder.add_pages(sink.pages(), at, segment.length);
	}
};

/* The second, once no DMA can share a cache line with it: the rest. */
struct Filler {
	Sink &sink;

	Error local(u32 at, ConstBytes bytes)
	{
		return sink.write(at, bytes);
	}

	static Error remote(u32, const Segment &)
	{
		return Error::none;
	}
};

/* The call's bytes in its Receive, which nfsd may change in place. */
u8 *body_of(const Call &call)
{
	return const_cast<u8 *>(call.header.body.data());
}

Error describe_sink(const Call &call, svcrdma_message &message)
{
	const CallPlan &plan = call.plan;
	Span<page *> pages = call.sink->pages();

	if (plan.layout == CallPlan::split) {
		message.head = body_of(call);
		message.head_len = plan.kept;
	} else {
		page *first = *TRY(pages.pop_front());

		message.head = rdmaxx_page_address(first);
		message.head_len = min(plan.sink_length, page_size);
	}
	message.page_len = plan.kept + plan.sink_length - message.head_len;
	message.pages = message.page_len ? pages.data() : nullptr;
	return Error::none;
}

/* Only a COMPOUND can have a WRITE that starts beyond the first page. */
[[gnu::noinline]] Error flatten(Call &call, svcrdma_message &message)
{
	const u32 length = call.plan.sink_length;

	if (call.plan.layout != CallPlan::flat || !is_nfs4(message))
		return Error::none;
	call.flat.reset(svcrdma_flat_get(length));
	if (!call.flat)
		return Error::no_memory;
	message = {};
	message.head = call.flat.get();
	message.head_len = length;
	return call.sink->read({ message.head, length });
}

/* What the Reads of a call came to. */
struct Reads {
	Works works;
	Work *last = nullptr;
	u32 count = 0;
	u32 bytes = 0;
};

Error build_reads(Connection &connection, Call &call, Reads &reads, Wait wait)
{
	Pools &pools = connection.queues->pools;

	reads.works.clear();
	if (!call.sink)
		call.sink = TRY(pools.get_sink(wait));
	CHECK(call.sink->reserve(call.plan.sink_length, wait));

	Fetcher fetcher = {
		{ pools, connection.params, RdmaBuilder::read, reads.works,
		  call.sink->pages(), wait },
		*call.sink,
	};

	CHECK(walk_call(call.header, call.plan, fetcher));
	CHECK(fetcher.builder.flush());
	reads.last = fetcher.builder.last();
	reads.count = fetcher.builder.count();
	reads.bytes = fetcher.bytes;
	return Error::none;
}

Error post_reads(Connection &connection, Call &call, Reads &reads)
{
	reads.last->call = &call;
	reads.last->signalled = true;
	connection.timing.note_reading(call, reads.bytes);
	svcrdma_count(connection.xprt, svcrdma_stat_rdma_read_bytes,
		      reads.bytes);
	CHECK(connection.queues->submit(reads.works));
	svcrdma_tick_later(connection.xprt);
	return Error::none;
}

/* Each step below returns true if it has filled in @message. */

[[gnu::flatten, gnu::noinline]] Result<bool>
finish_reads(Connection &connection, Call &call, svcrdma_message &message)
{
	Filler filler = { *call.sink };

	CHECK(walk_call(call.header, call.plan, filler));
	CHECK(describe_sink(call, message));

	Error fault =
		check_call(call.header, { message.head, message.head_len });

	if (fault == Error::none)
		fault = check_read_chunks(call.header, message);
	if (fault != Error::none) {
		CHECK(refuse(connection, call, fault));
		return false;
	}
	CHECK(retry_while_short(connection,
				[&] { return flatten(call, message); }));
	return true;
}

[[gnu::noinline]] Result<bool> start_reads(Connection &connection, Call &call,
					   svcrdma_message &message)
{
	Reads reads;

	CHECK(retry_while_short(connection, [&] {
		return build_reads(connection, call, reads, may_sleep);
	}));
	if (!reads.last)
		return finish_reads(connection, call, message);
	connection.queues->sender.provide_regions(reads.count);
	CHECK(post_reads(connection, call, reads));
	return false;
}

/* Completing the callback frees a credit, so the Receive goes first. */
[[gnu::noinline]] Error take_callback_reply(Connection &connection, Call &call)
{
	const u32 length = call.header.body.size();
	const u32 credits = min<u32>(max(call.header.credits, 1U),
				     connection.params.info.callback_credits);
	rpc_rqst *callback = svcrdma_callback_fill(
		connection.xprt, call.header.xid, body_of(call), length);
	const Error error = connection.queues->receiver.release(call);

	svcrdma_count(connection.xprt,
		      callback ? svcrdma_stat_callback_replies :
				 svcrdma_stat_messages_discarded,
		      1);
	if (callback)
		svcrdma_callback_complete(callback, length, credits);
	return error;
}

bool has_read_list(const Header &header)
{
	return header.is_long() || header.reads.size();
}

/* Finds all that is wrong with a message, before nfsd has acted on it. */
Error find_fault(const ConnParams &params, Call &call, ConstBytes bytes)
{
	CHECK(parse_header(bytes, call.header));
	if (call.header.kind != Header::call)
		return Error::none;
	if (reply_header_length(call.header) > params.info.reply_inline)
		return Error::header_too_large;
	if (has_read_list(call.header))
		call.plan = TRY(plan_call(call.header, params));
	return Error::none;
}

u32 write_list_length(const Header &header)
{
	u32 length = 0;

	for (const Chunk &chunk : header.writes.span())
		length = saturating_add(length, chunk.length);
	return length;
}

/* The most that a call and its reply can hold, apart from their buffers. */
u32 held_size(const ConnParams &params, const Call &call)
{
	const Header &header = call.header;

	if (header.kind != Header::call || !header.segments)
		return 0;

	const u32 in = has_read_list(header) ? call.plan.sink_length : 0;
	const u32 out =
		saturating_add(write_list_length(header), header.reply.length);

	/* However short it is, a segment takes a work request. */
	return max(in + min(out, params.max_message),
		   header.segments * page_size);
}

Result<bool> take_message(Connection &connection, Call &call,
			  svcrdma_message &message)
{
	if (call.fault != Error::none) {
		CHECK(refuse(connection, call, call.fault));
	} else if (call.header.kind == Header::callback_reply) {
		CHECK(take_callback_reply(connection, call));
	} else if (call.header.kind == Header::discard) {
		svcrdma_count(connection.xprt, svcrdma_stat_messages_discarded,
			      1);
		CHECK(connection.queues->receiver.release(call));
	} else if (has_read_list(call.header)) {
		return start_reads(connection, call, message);
	} else {
		message.head = body_of(call);
		message.head_len = call.header.body.size();
		return true;
	}
	return false;
}

/* If either step fails, nfsd allocates pages as it otherwise would. */
void save_pages(Pools &pools, Call &call, const svcrdma_pages &thread)
{
	const u32 length = write_list_length(call.header);

	if (!length || !thread.count)
		return;
	call.reply_pages = pools.get_reply_pages().value();
	if (call.reply_pages)
		(void)call.reply_pages->hold(thread, length);
}

} // namespace

void svcrdma::examine(Connection &connection, Call &call)
{
	svcrdma_count(connection.xprt, svcrdma_stat_received_bytes,
		      static_cast<long>(call.message.size()));
	call.stage = Call::ours;
	call.fault = find_fault(connection.params, call, call.message);
	call.held = call.fault == Error::none ?
			    held_size(connection.params, call) :
			    0;
}

/* It makes do with spares. On iWARP a Read may also need a region made. */
[[gnu::flatten, gnu::noinline]] Result<bool>
svcrdma::try_start_reads(Connection &connection, Call &call)
{
	Pools &pools = connection.queues->pools;
	Reads reads;

	if (!has_read_list(call.header) || connection.params.read_needs_region)
		return false;
	if (build_reads(connection, call, reads, no_wait) == Error::none &&
	    reads.last) {
		CHECK(post_reads(connection, call, reads));
		return true;
	}
	pools.recycle(reads.works);
	if (call.sink)
		pools.recycle(move(call.sink));
	return false;
}

[[gnu::flatten]] bool svcrdma_process(svcxprt_rdma *rdma, svcrdma_call *call,
				      const svcrdma_pages *thread,
				      svcrdma_message *message)
{
	if (!rdma->queues)
		return false;
	*message = {};

	Result<bool> step = call->sink ? finish_reads(*rdma, *call, *message) :
					 take_message(*rdma, *call, *message);

	if (close_on(*rdma, step.error()) || !step.value())
		return false;
	save_pages(rdma->queues->pools, *call, *thread);
	call->results.clear();
	call->stage = Call::with_nfsd;
	rdma->timing.note_with_nfsd(*call);
	svcrdma_count(rdma->xprt, svcrdma_stat_calls, 1);
	return true;
}
