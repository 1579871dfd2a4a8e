// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/* The three messages that we send: a reply, an RDMA_ERROR and a callback. */

#include "chunk_writer.hpp"
#include "connection.hpp"

using namespace svcrdma;

namespace
{

/* RFC 2623's pseudo-flavors, as nfsd gives them. */
constexpr u32 flavor_krb5i = 390004;
constexpr u32 flavor_krb5p = 390005;

/* A Send that is being filled. */
struct SendBuffer {
	Box<Work> work;
	Bytes room;
};

Result<SendBuffer> start_send(Connection &connection, u32 length)
{
	Box<Work> work = TRY(connection.queues->pools.get_send(length));
	const Bytes room = TRY(work->buffer.claim(length));

	work->send.length = length;
	return SendBuffer{ move(work), room };
}

void hand_over(Queues &queues, Call &call, Work &send)
{
	send.call = &call;
	if (send.signalled) {
		send.held = take(call.held);
		send.reply_pages = move(call.reply_pages);
	}
	queues.take_back(call);
}

/* Sends @send after @works. The call that it answers, if any, is given up. */
Error finish_send(Connection &connection, SendBuffer &send, Call *call,
		  Works &works)
{
	Queues &queues = *connection.queues;
	Work &work = *send.work;

	work.send.length -= send.room.size();
	/* Pages should go back soon; a lone Send's small buffer can wait. */
	work.signalled = !works.empty() || !Pools::is_small(work);
	if (call) {
		connection.timing.note_sending(*call, work);
		hand_over(queues, *call, work);
	}
	svcrdma_count(connection.xprt, svcrdma_stat_sent_bytes,
		      work.send.length);
	works.push_back(move(send.work));
	CHECK(queues.submit(works));
	svcrdma_tick_later(connection.xprt);
	return Error::none;
}

Error copy_range(Bytes &room, const xdr_buf *xdr, Range range)
{
	const Bytes to = TRY(room.take_front(range.length));

	if (!copy_from(*xdr, range, to.data()))
		return broken();
	return Error::none;
}

/*
 * A result follows its count. For an NFSv4 READLINK, nfsd marks the count
 * instead, and it never unmarks a result that it later replaces with an error.
 */
Range locate(const xdr_buf *xdr, Range marked)
{
	if (!marked.length || marked.offset < wire::unit)
		return {};
	for (u32 skip = 0; skip <= wire::unit; skip += wire::unit) {
		const u32 start = marked.offset + skip;
		Be32 count;

		if (copy_from(*xdr, { start - wire::unit, sizeof(count) },
			      &count) &&
		    count.get() == marked.length)
			return { start, marked.length };
	}
	return {};
}

/* Returns how many bytes the Writes carry. */
[[gnu::flatten, gnu::noinline]] Result<u32> build_writes(RdmaBuilder &builder,
							 const Header &header,
							 const ReplyPlan &plan,
							 const xdr_buf *xdr)
{
	Span<const Range> pushed = plan.pushed.span();
	u32 bytes = 0;

	for (const Chunk &chunk : header.writes.span()) {
		const Range result = *TRY(pushed.pop_front());

		CHECK(ChunkWriter(builder, chunk).append(*xdr, result));
		bytes += result.length;
	}
	if (!plan.is_long)
		return bytes;

	ChunkWriter writer(builder, header.reply);

	for (const Range &range : plan.rest.span())
		CHECK(writer.append(*xdr, range));
	return bytes + plan.rest_length;
}

Result<SendBuffer> encode_reply(Connection &connection, const Header &header,
				const ReplyPlan &plan, const xdr_buf *xdr)
{
	const u32 body_length = plan.is_long ? 0 : plan.rest_length;
	SendBuffer send = TRY(start_send(
		connection, reply_header_length(header) + body_length));

	CHECK(encode_reply_header(send.room, header, plan,
				  connection.params.info.credits));
	if (!plan.is_long) {
		for (const Range &range : plan.rest.span())
			CHECK(copy_range(send.room, xdr, range));
	}
	if (connection.params.invalidate && header.has_sole_handle) {
		send.work->send.invalidate = true;
		send.work->send.key = header.sole_handle;
		svcrdma_count(connection.xprt,
			      svcrdma_stat_remote_invalidations, 1);
	}
	return send;
}

/* Afterwards the reply's bytes are in @send, or in the Writes in @works. */
Error build_reply(Connection &connection, const Call &call, const xdr_buf *xdr,
		  const ReplyPlan &plan, Span<page *> kept, Works &works,
		  SendBuffer &send)
{
	RdmaBuilder builder(connection.queues->pools, connection.params,
			    RdmaBuilder::write, works, kept, may_sleep);

	const bool has_chunks = call.header.writes.size() || plan.is_long;

	works.clear();

	const u32 written =
		has_chunks ?
			TRY(build_writes(builder, call.header, plan, xdr)) :
			0;

	send = TRY(encode_reply(connection, call.header, plan, xdr));
	if (written) {
		svcrdma_count(connection.xprt, svcrdma_stat_rdma_write_bytes,
			      written);
		connection.timing.trace(call, SVCRDMA_WRITE, written);
	}
	svcrdma_count(connection.xprt, svcrdma_stat_replies, 1);
	return Error::none;
}

Error send_reply(Connection &connection, Call &call, const xdr_buf *xdr,
		 svcrdma_pages *thread)
{
	const Span<page *> kept = thread && call.reply_pages ?
					  call.reply_pages->covered(*thread) :
					  Span<page *>();
	ReplyPlan plan{};
	Works works;
	SendBuffer send;

	for (Range &result : call.results.span())
		result = locate(xdr, result);
	CHECK(plan_reply(call.header, call.results.span(), length_of(*xdr),
			 connection.params.info.reply_inline, plan));
	CHECK(retry_while_short(connection, [&] {
		return build_reply(connection, call, xdr, plan, kept, works,
				   send);
	}));

	/* Before the post, after which another thread may recycle the pages. */
	if (thread && call.reply_pages)
		call.reply_pages->settle(*thread, *xdr);
	else if (thread)
		keep_clean_pages(*thread, {}, *xdr);
	else if (call.reply_pages)
		call.reply_pages->release();
	return finish_send(connection, send, &call, works);
}

/* RFC 8167 5.1. A callback is always a Short message. */
Error send_callback(Connection &connection, u32 xid, const xdr_buf *xdr)
{
	const u32 length = length_of(*xdr);
	const wire::Short header = {
		{ xid, wire::version, connection.params.info.callback_credits,
		  wire::rdma_msg },
		wire::absent,
		wire::absent,
		wire::absent,
	};
	Works works;

	if (!fits(sizeof(header), length, connection.params.info.reply_inline))
		return Error::call_too_large;

	SendBuffer send = TRY(start_send(connection, sizeof(header) + length));

	CHECK(encode(send.room, header));
	CHECK(copy_range(send.room, xdr, { 0, length }));
	svcrdma_count(connection.xprt, svcrdma_stat_callbacks, 1);
	if (close_on(connection, finish_send(connection, send, nullptr, works)))
		return Error::closed;
	return Error::none;
}

} // namespace

[[RDMAXX_COLD, gnu::noinline]] Error svcrdma::refuse(Connection &connection,
						     Call &call, Error cause)
{
	SendBuffer send;
	Works works;

	CHECK(retry_while_short(connection, [&] {
		send = TRY(start_send(connection, sizeof(wire::Short)));
		return Error::none;
	}));
	svcrdma_count(connection.xprt, svcrdma_stat_calls_refused, 1);
	svcrdma_log_refusal(connection.xprt, call.header.xid, cause);
	CHECK(encode_error(send.room, call.header, cause,
			   connection.params.info.credits));
	return finish_send(connection, send, &call, works);
}

int svcrdma_mark_result(svcxprt_rdma *rdma, svcrdma_call *call,
			const svcrdma_result *result)
{
	if (result->misplaced) {
		svcrdma_log_refusal(rdma->xprt, call->header.xid,
				    Error::misplaced_read);
		return to_errno(Error::misplaced_read);
	}
	/* RFC 8166 8.2.2.3: a reply that is signed or sealed stays whole. */
	if (result->flavor == flavor_krb5i || result->flavor == flavor_krb5p)
		return 0;
	/* RFC 8267 6.4.1: results beyond the Write list go inline. */
	if (call->results.size() < call->header.writes.size())
		(void)call->results.push({ result->offset, result->length });
	return 0;
}

[[gnu::flatten]] int svcrdma_reply(svcxprt_rdma *rdma, svcrdma_call *call,
				   const xdr_buf *xdr, svcrdma_pages *thread)
{
	call->flat.reset();
	rdma->timing.note_answered(*call);
	if (!rdma->queues)
		return to_errno(Error::closed);

	const Error error = send_reply(*rdma, *call, xdr, thread);

	/* RFC 8166 4.5.3: sending such a call again would not help. */
	if (error == Error::chunk_too_small || error == Error::no_reply_chunk)
		close_on(*rdma, refuse(*rdma, *call, error));
	else
		close_on(*rdma, error);
	return to_errno(error);
}

int svcrdma_callback(svcxprt_rdma *rdma, u32 xid, const xdr_buf *xdr)
{
	return to_errno(rdma->queues ? send_callback(*rdma, xid, xdr) :
				       Error::closed);
}
