/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/* The requests that are folded into another, if its server allows that. */
#pragma once

#include <p9rdma/link/message.hpp>

namespace p9rdma
{

using Clunks = SmallVector<u32, p9::List<u32>::most>;

struct Folding {
	/* A fid of the request that the server may not have been told of. */
	struct Clone {
		u32 fid = no_fid;
		u32 source = no_fid; /* without one, it can only be restored */
	};

	/* The most that it adds to a Send. */
	static constexpr u32 most_bytes =
		sizeof(Sequence) + p9::SizeOf<true>()(p9::Folded{});

	bool is_empty() const
	{
		return !flags && !clunks.size() && clones[0].fid == no_fid &&
		       clones[1].fid == no_fid;
	}

	/* Each is given once. Then no_fid. */
	u32 take_clone_to_restore()
	{
		for (Clone &clone : clones) {
			if (const u32 fid = clone.fid; fid != no_fid) {
				clone.fid = no_fid;
				return fid;
			}
		}
		return no_fid;
	}

	/* The submitter sets these. See p9::Folded. */

	Clunks clunks;
	Clone clones[2]; /* for its fid, and for its second */
	u32 made = no_fid;
	u8 flags = 0;

	/* The session sets these. */

	bool was_sent = false; /* with the request, the last time */
	bool has_attributes = false; /* and so the fid that was to be made */
	bool has_no_acls = false;
	p9::AttributeBytes attributes;
};

} // namespace p9rdma
