// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
#include "call_plan.hpp"

namespace svcrdma
{
namespace
{

/* An NFSv4 WRITE's opcode, stateid, offset, mode, count and a word of data. */
constexpr u32 shortest_write = 40;

/* Returns the length of the whole call, with its chunks and their padding. */
Result<u32> measure(const Header &header, u32 max_message)
{
	u64 length = header.body.size() + header.long_body.length;
	u64 placed = 0;

	if (length < sizeof(wire::RpcStart))
		return Error::truncated;
	for (const Chunk &chunk : header.reads.span()) {
		const u64 padded =
			u64{ chunk.length } + wire::padding(chunk.length);

		if (chunk.position < placed || chunk.position > length)
			return Error::position;
		placed = chunk.position + padded;
		length += padded;
	}
	if (length > max_message)
		return Error::call_too_large;
	return static_cast<u32>(length);
}

Error skip_auth(ConstBytes &in)
{
	const u32 length = TRY(decode<wire::RpcAuth>(in)).length.get();

	CHECK(in.take_front(length).error());
	return in.take_front(wire::padding(length)).error();
}

/* The kernel checksums a call's RPC header as one piece of memory. */
Error holds_rpc_header(ConstBytes head)
{
	CHECK(decode<wire::RpcStart>(head).error());
	CHECK(decode<wire::RpcTarget>(head).error());
	CHECK(skip_auth(head));
	return skip_auth(head);
}

/* Whether the only WRITE outside the head can be the one that starts a page. */
bool splitting_aligns_writes(const Header &header, u32 kept)
{
	return header.reads.size() == 1 &&
	       header.body.size() - kept < shortest_write;
}

} // namespace

Result<CallPlan> plan_call(const Header &header, const ConnParams &params)
{
	const u32 length = TRY(measure(header, params.max_message));

	if (!params.reads_in_flight)
		return Error::reads_forbidden;
	if (!header.is_long() && header.reads.size()) {
		const u32 kept = header.reads.span().begin()->position;
		const ConstBytes head = TRY(header.body.slice(0, kept));

		if (holds_rpc_header(head) == Error::none &&
		    (!params.needs_aligned_writes ||
		     splitting_aligns_writes(header, kept)))
			return CallPlan{ CallPlan::split, kept, length - kept };
	}
	if (params.needs_aligned_writes && length > page_size)
		return CallPlan{ CallPlan::flat, 0, length };
	return CallPlan{ CallPlan::paged, 0, length };
}

} // namespace svcrdma
