/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/*
 * The answers that came with a task's last reply. They are for the requests that
 * the 9P client makes next, in the same system call, and so are never stale.
 */
#pragma once

#include <p9rdma/session/request.hpp>
#include <p9rdma/v9fs/boundary.h>

namespace p9rdma
{

/* Writes the reply to @call. False if it has no room. */
template <typename Fields>
bool give_reply(p9rdma_call &call, u8 type, const Fields &fields)
{
	const ConstBytes request(call.request, call.request_length);
	const Header header = { sizeof(Header) + p9::SizeOf()(fields), type,
				p9::Decoder(request).next<Header>().tag };
	p9::Encoder out({ call.reply, call.reply_capacity });

	out.put(header, fields);
	call.reply_length = out.length();
	return !out.overflowed();
}

/* Each function needs the session's lock. */
class Prefetch {
public:
	bool is_for(u32 task) const
	{
		return unused_ && task_ == task;
	}

	/* For a @request of @task that has brought attributes. It must be empty. */
	void fill(u32 task, const Request &request);
	/* False if @call is not one that comes next. */
	bool answer(p9rdma_mount *mount, p9rdma_call &call,
		    const p9::Summary &summary);
	/* Returns a fid that was made and is not the core's, or no_fid. */
	u32 clear();

	/* Returns whether it has been asked before, since it was filled. */
	bool grow_old()
	{
		const bool was_old = is_old_;

		is_old_ = true;
		return was_old;
	}

	bool is_empty() const
	{
		return !unused_;
	}

private:
	enum Answer : u8 {
		walk = 1 << 0,
		getattr = 1 << 1,
		no_default_acl = 1 << 2,
		no_access_acl = 1 << 3,
	};

	bool answer_walk(p9rdma_mount *mount, p9rdma_call &call);
	bool answer_acl(p9rdma_call &call);

	u64 link_ = 0; /* of the name that was made, in its directory's fid */
	u32 task_ = 0;
	u32 fid_ = no_fid;
	u8 unused_ = 0; /* Answers. They go in order, but for the last two. */
	bool is_old_ = false;
	p9::AttributeBytes attributes_{};
};

} // namespace p9rdma
