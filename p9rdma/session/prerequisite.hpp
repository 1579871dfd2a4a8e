/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/* A request of the session's own, which must succeed before another is sent. */
#pragma once

#include "request.hpp"

namespace p9rdma
{

/* Each function needs the session's lock. */
class Prerequisite : Immovable {
public:
	Prerequisite(Session *session, const Request *waiting);

	/* One of these two makes the request. */

	/* To give the server @fid again. Fails with Error::stale if none could. */
	Error restore(u32 fid);
	/* To show that the @nth name in the one that waits has lost no lock. */
	Error check_name(u8 nth);

	/* Once it is done: what the one that waits must fail with, if anything. */
	Error conclude();

	Request request;

private:
	Error restore_file(u32 fid, const FidRecord &record);
	Error restore_xattr(u32 fid, const XattrRecord &record);
	bool found_another_file() const;

	Session &session_;
	const Request &waiting_;
	const u64 instance_; /* of the server, when this was made */
	u64 xattr_size_ = 0;
	/* Of the two names in check_name(), one is a single letter. */
	u8 message_[p9::size_of(p9::Twalk{}) + 2 * sizeof(u16) + longest_name +
		    1]{};
	u8 reply_[p9::size_of(p9::Rwalk{}) + p9::SizeOf()(p9::Qid{})]{};
};

} // namespace p9rdma
