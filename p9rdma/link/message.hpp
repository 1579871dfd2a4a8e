/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/* What a request means to the transport, and whether a reply fits it. */
#pragma once

#include <rdmaxx/9p.hpp>

namespace p9rdma
{

/* What becomes of a request if its caller is killed and the server is slow. */
enum class OnKill : u8 {
	abandon, /* it changes nothing, so its caller need not wait */
	flush, /* it may be withdrawn, but must not outlive its caller */
	finish, /* to withdraw it would lose data, or leave a lock */
};

struct Request {
	bool names(u32 wanted) const
	{
		return fid == wanted || second_fid == wanted;
	}

	bool opens() const
	{
		return type == tlopen || type == tlcreate;
	}

	/* The fid that this brings into being on the server, or no_fid. */
	u32 creates() const;
	/* The one that it ends. */
	u32 destroys() const;
	/* Whether doing it twice is as good as doing it once. */
	bool is_idempotent() const;

	u32 fid = no_fid;
	u32 second_fid = no_fid;
	u32 count = 0; /* of a transfer's data */
	u32 earlier_count = 0; /* the most, when it was sent before */
	u32 reply_capacity = 0; /* not counting data that goes apart */
	u8 type = 0;
	OnKill on_kill = OnKill::abandon;
	bool has_data = false; /* apart from the caller's messages */
	bool placed = false; /* by RDMA */
	bool dotl = false;
	bool resumes = false; /* its mount does */
};

/* Fills in what @message says of itself. */
Result<Request> describe_request(ConstBytes message);

/* A reply that is safe to give to the caller of its request. */
struct Reply {
	ConstBytes head; /* all but the data, if that goes apart */
	ConstBytes data; /* what arrived of it in the message */
	ConstBytes handle;
	u32 count = 0; /* of the data read or written; or the missing fid */
	u8 type = 0; /* without the placed bit */
	bool placed = false;
};

/* Where the Tlopen or Tlcreate in @message has its flags. */
Result<size_t> open_flags_offset(ConstBytes message);

/* What an Rlopen or Rlcreate says. */
struct Opened {
	u64 file = 0; /* its qid's path */
	OpenFacts facts{}; /* none, unless the server gives them */
};

Result<Opened> describe_opened(ConstBytes reply);

/* Fails unless @message is exactly one 9P message. */
Result<Header> check_frame(ConstBytes message);
/* @message has passed check_frame(), and has the tag of @request. */
Result<Reply> check_reply(ConstBytes message, const Request &request);

} // namespace p9rdma
