/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/* Whether a reply fits its request. */
#pragma once

#include <rdmaxx/9p/requests.hpp>

namespace p9rdma
{

/* A request as it is sent, this time. */
struct Tmessage : p9::Summary {
	bool names(u32 wanted) const
	{
		return fid == wanted || second_fid == wanted;
	}

	u32 earlier_count = 0; /* the most, when it was sent before */
	u32 reply_capacity = 0; /* not counting data that goes apart */
	bool has_data = false; /* apart from the caller's messages */
	bool placed = false; /* by RDMA */
	bool dotl = false;
	bool resumes = false; /* its mount does */
	bool prefetches = false; /* so a Prefetched may follow its reply */
};

/* A reply that is safe to give to the caller of its request. */
struct Reply {
	ConstBytes head; /* all but the data, if that goes apart */
	ConstBytes data; /* what arrived of it in the message */
	ConstBytes handle;
	ConstBytes prefetched; /* if any, it decodes */
	u32 count = 0; /* of the data read or written; or the missing fid */
	u8 type = 0; /* without the placed bit */
	bool placed = false;
};

/* What an Rlopen or Rlcreate says. */
struct Opened {
	u64 file = 0; /* its qid's path */
	OpenFacts facts{}; /* none, unless the server gives them */
};

Result<Opened> describe_opened(ConstBytes reply);

/* Takes what its size omits off the end of @message. */
ConstBytes take_trailer(ConstBytes &message);
/* Fails unless @message is exactly one 9P message. */
Result<Header> check_frame(ConstBytes message);
/* @message has passed check_frame(), and has the tag of @request. */
Result<Reply> check_reply(ConstBytes message, const Tmessage &request);
/* For a @trailer that is not empty. */
Error check_trailer(ConstBytes trailer, const Tmessage &request, Reply &reply);

} // namespace p9rdma
