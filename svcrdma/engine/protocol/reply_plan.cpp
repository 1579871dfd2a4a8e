// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
#include "reply_plan.hpp"

namespace svcrdma
{
namespace
{

Error add_rest(ReplyPlan &plan, u32 from, u32 to)
{
	if (to > from && !plan.rest.push({ from, to - from }))
		return broken();
	plan.rest_length += to - from;
	return Error::none;
}

/* RFC 8166 3.4.6: every segment comes back, cut to what it was given. */
Error encode_chunk(Bytes &out, const Chunk &chunk, u32 used)
{
	const u32 count = chunk.entries.size() / sizeof(wire::Segment);
	ChunkCursor cursor(chunk);
	Segment segment{};

	CHECK(encode(out, Be32(wire::present)));
	CHECK(encode(out, Be32(count)));
	while (cursor.next(segment)) {
		const u32 length = min(used, segment.length);

		used -= length;
		CHECK(encode(out, wire::Segment{ segment.handle, length,
						 segment.offset }));
	}
	return Error::none;
}

} // namespace

u32 reply_header_length(const Header &call)
{
	size_t length = sizeof(wire::Short);

	for (const Chunk &chunk : call.writes.span())
		length += 2 * sizeof(Be32) + chunk.entries.size();
	if (call.has_reply)
		length += sizeof(Be32) + call.reply.entries.size();
	return length;
}

Error plan_reply(const Header &call, Span<const Range> results, u32 length,
		 u32 inline_limit, ReplyPlan &plan)
{
	u32 from = 0;

	for (const Chunk &chunk : call.writes.span()) {
		Range result{};

		if (!results.empty())
			result = *TRY(results.pop_front());

		/* RFC 8166 3.4.6.2: the padding goes nowhere. */
		const u32 padded = saturating_add(result.length,
						  wire::padding(result.length));

		/* RFC 8166 4.3.2.3: an empty chunk asks for its result inline. */
		if (chunk.entries.empty() || result.offset < from ||
		    !fits(result.offset, padded, length))
			result = {};
		if (!plan.pushed.push(result))
			return broken();
		if (result.length) {
			CHECK(add_rest(plan, from, result.offset));
			from = result.offset + padded;
		}
	}
	CHECK(add_rest(plan, from, length));

	plan.is_long = !fits(reply_header_length(call), plan.rest_length,
			     inline_limit);
	if (plan.is_long && !call.has_reply)
		return Error::no_reply_chunk;
	return Error::none;
}

Error encode_reply_header(Bytes &out, const Header &call, const ReplyPlan &plan,
			  u32 credits)
{
	const wire::Fixed fixed = { call.xid, wire::version, credits,
				    plan.is_long ? wire::rdma_nomsg :
						   wire::rdma_msg };
	Span<const Range> pushed = plan.pushed.span();

	if (pushed.empty() && !call.has_reply)
		return encode(out, wire::Short{ fixed, wire::absent,
						wire::absent, wire::absent });
	CHECK(encode(out, fixed));
	CHECK(encode(out, Be32(wire::absent)));
	for (const Chunk &chunk : call.writes.span()) {
		const Range result = *TRY(pushed.pop_front());

		CHECK(encode_chunk(out, chunk, result.length));
	}
	CHECK(encode(out, Be32(wire::absent)));
	if (!call.has_reply)
		return encode(out, Be32(wire::absent));
	return encode_chunk(out, call.reply,
			    plan.is_long ? plan.rest_length : 0);
}

Error encode_error(Bytes &out, const Header &call, Error cause, u32 credits)
{
	CHECK(encode(out, wire::Fixed{ call.xid, call.version, credits,
				       wire::rdma_error }));
	if (cause != Error::version)
		return encode(out, Be32(wire::err_chunk));
	CHECK(encode(out, Be32(wire::err_vers)));
	return encode(out, wire::VersionRange{ wire::version, wire::version });
}

} // namespace svcrdma
