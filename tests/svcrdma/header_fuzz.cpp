// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/* Parses any bytes as a header, and checks what the engine then relies on. */
#include <svcrdma/engine/protocol/call_plan.hpp>
#include <svcrdma/engine/protocol/reply_plan.hpp>
#include <tests/fakes/kernel.hpp>

using namespace svcrdma;

namespace
{

void check_chunk(const Chunk &chunk, u32 &segments)
{
	ChunkCursor cursor(chunk);
	u32 length = 0;

	for (Segment segment{}; cursor.next(segment); segments++) {
		REQUIRE(segment.offset + segment.length >= segment.offset);
		length = saturating_add(length, segment.length);
	}
	REQUIRE(length == chunk.length);
}

void check_chunks(const Header &header)
{
	u32 segments = 0, position = 0;

	for (const Chunk &chunk : header.reads.span()) {
		REQUIRE(chunk.position > position && !(chunk.position % 4));
		position = chunk.position;
		check_chunk(chunk, segments);
	}
	for (const Chunk &chunk : header.writes.span())
		check_chunk(chunk, segments);
	if (header.is_long())
		check_chunk(header.long_body, segments);
	check_chunk(header.reply, segments);
	REQUIRE(segments == header.segments);
}

/* The pieces must fill the sink exactly. */
struct Tiling {
	Error local(u32 at, ConstBytes bytes)
	{
		return remote(at, { 0, static_cast<u32>(bytes.size()), 0 });
	}

	Error remote(u32 at, const Segment &segment)
	{
		REQUIRE(at == end && segment.length);
		end += segment.length;
		return Error::none;
	}

	u32 end = 0;
};

void check_call_plan(const Header &header, bool needs_aligned_writes)
{
	ConnParams params{};
	Tiling tiling;

	params.max_message = 1 << 20;
	params.reads_in_flight = 1;
	params.needs_aligned_writes = needs_aligned_writes;

	Result<CallPlan> planned = plan_call(header, params);
	const CallPlan plan = planned.value();

	if (planned.error() != Error::none)
		return;
	REQUIRE(plan.kept + plan.sink_length <= params.max_message);
	REQUIRE(walk_call(header, plan, tiling) == Error::none);
	REQUIRE(tiling.end == plan.sink_length);
}

void check_reply_header(const Header &header)
{
	const Range results[] = { { 28, header.credits % 5000 } };
	u8 buffer[4096];
	Bytes room = buffer;
	ReplyPlan plan{};

	if (plan_reply(header, results, 5000, sizeof(buffer), plan) !=
	    Error::none)
		return;
	REQUIRE(encode_reply_header(room, header, plan, 1) == Error::none);
	REQUIRE(sizeof(buffer) - room.size() == reply_header_length(header));
}

} // namespace

extern "C" int LLVMFuzzerTestOneInput(const u8 *input, size_t size)
{
	Header header{};

	if (size > 4096 ||
	    parse_header({ input, size }, header) != Error::none ||
	    header.kind != Header::call)
		return 0;
	check_chunks(header);
	if (header.is_long() || header.reads.size()) {
		check_call_plan(header, false);
		check_call_plan(header, true);
	}
	check_reply_header(header);
	return 0;
}
