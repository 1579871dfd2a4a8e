/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/* Which bytes of a reply go where, and the header that says so. */
#pragma once

#include <common/rpcrdma/xdr.hpp>

#include "header.hpp"

namespace svcrdma
{

struct ReplyPlan {
	SmallVector<Range, max_chunks> pushed; /* one for each Write chunk */
	SmallVector<Range, max_chunks + 1> rest;
	u32 rest_length;
	bool is_long; /* the rest goes in the Reply chunk, not in the Send */
};

/* The reply's header repeats the call's Write list and Reply chunk. */
u32 reply_header_length(const Header &call);

/*
 * Pairs @results with the Write chunks, in order. A result that is not within
 * the reply's @length, or that overlaps the last, leaves its chunk unused.
 * Fails with no_reply_chunk. Whether the bytes fit is for ChunkWriter to say.
 */
Error plan_reply(const Header &call, Span<const Range> results, u32 length,
		 u32 inline_limit, ReplyPlan &plan);

/* Each puts a header at the front of @out, and moves @out past it. */
Error encode_reply_header(Bytes &out, const Header &call, const ReplyPlan &plan,
			  u32 credits);
Error encode_error(Bytes &out, const Header &call, Error cause, u32 credits);

} // namespace svcrdma
