/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/* How a call with Read chunks is put back together. */
#pragma once

#include "conn_params.hpp"
#include "header.hpp"

namespace svcrdma
{

/*
 * The first @kept bytes of the call stay in the Receive. The others go, with
 * no gap, into a run of pages: the sink.
 */
struct CallPlan {
	enum Layout {
		split, /* the kept bytes are the head; data starts a page */
		paged, /* the sink's first page is the head */
		flat, /* the same, but an NFSv4 call is then copied into one head */
	};

	Layout layout;
	u32 kept;
	u32 sink_length;
};

/* Fails with position, truncated, call_too_large or reads_forbidden. */
Result<CallPlan> plan_call(const Header &header, const ConnParams &params);

/* Hands a @Visitor every byte of the sink, in order. See walk_call(). */
template <typename Visitor> class CallWalk {
public:
	CallWalk(const Header &header, Visitor &visitor)
		: header_(header), visitor_(visitor), body_(header.body),
		  long_body_(header.long_body)
	{
	}

	Error run(const CallPlan &plan)
	{
		static constexpr u8 zeros[wire::unit] = {};

		CHECK(body_.take_front(plan.kept).error());
		for (const Chunk &chunk : header_.reads.span()) {
			ChunkCursor cursor(chunk);

			CHECK(body(chunk.position - plan.kept - at_));
			CHECK(remote(cursor, chunk.length));
			CHECK(local({ zeros, wire::padding(chunk.length) }));
		}
		return body(plan.sink_length - at_);
	}

private:
	Error body(u32 length)
	{
		if (header_.is_long())
			return remote(long_body_, length);
		return local(TRY(body_.take_front(length)));
	}

	Error local(ConstBytes bytes)
	{
		if (!bytes.empty())
			CHECK(visitor_.local(at_, bytes));
		at_ += bytes.size();
		return Error::none;
	}

	Error remote(ChunkCursor &cursor, u32 length)
	{
		while (length) {
			const Segment piece = TRY(cursor.take(length));

			CHECK(visitor_.remote(at_, piece));
			at_ += piece.length;
			length -= piece.length;
		}
		return Error::none;
	}

	const Header &header_;
	Visitor &visitor_;
	ConstBytes body_;
	ChunkCursor long_body_;
	u32 at_ = 0;
};

/*
 * Calls visitor.local(at, bytes) for what the CPU has, and
 * visitor.remote(at, segment) for what must be read. Neither is ever empty.
 */
template <typename Visitor>
Error walk_call(const Header &header, const CallPlan &plan, Visitor &visitor)
{
	return CallWalk<Visitor>(header, visitor).run(plan);
}

} // namespace svcrdma
