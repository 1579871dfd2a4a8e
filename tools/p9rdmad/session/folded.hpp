/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/* The requests that are folded into a job. Each is served as if it had come alone. */
#pragma once

#include "mount.hpp"

namespace p9rdmad
{

/* Each does nothing for a job that has none. */
class FoldedRequests {
public:
	/* Before the reply overwrites the request. */
	FoldedRequests(Mount &mount, Job &job);

	void clunk();
	/* Returns an errno. One that lacks its source is left out. */
	int clone();
	/* Once the job has succeeded, and its reply is whole. */
	void prefetch();

private:
	template <typename Message> int serve(const Message &fields);
	int clone(u32 source, u32 fid);
	int walk_to_made(std::string &handle);
	bool lacks(u32 fid, std::string_view acl);
	void append_prefetched();

	Mount &mount_;
	Job &job_;
	std::optional<p9::Folded> &folded_;
	std::string made_name_;
	u8 room_[256];
	ConstBytes reply_; /* to the last one that was served, in @room_ */
};

} // namespace p9rdmad
