/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/*
 * Which of the 9P core's requests need no round trip of their own: a clone or a
 * clunk goes with a later request, and a reply brings the answers to the next.
 */
#pragma once

#include "clones.hpp"
#include "fid_table.hpp"
#include "prefetch.hpp"

namespace p9rdma
{

/* Each function needs the session's lock. As a Task, it ends what has waited long. */
class Folder : Task {
public:
	Folder(Session &session, FidTable &fids);

	/* For each request of the core. Returns whether @call now has its reply. */
	bool answer(p9rdma_call &call, const p9::Summary &summary);
	/* If not. Fills @folding, and gives it to @request unless it stays empty. */
	void begin(Request &request, Folding &folding, bool has_acls);
	/* Once it is done, however it went. */
	void finish(const Request &request);

private:
	static constexpr u32 prefetches = 16;

	bool server_folds() const;
	bool defer_clone(p9rdma_call &call);
	bool may_defer_clunk(u32 fid) const;
	bool defer_clunk(p9rdma_call &call, u32 fid);
	void clunk_held(u32 fid);
	void ask_for_attributes(const Request &request, Folding &folding);
	void end_clone(u32 fid);
	void start_timer();
	void on_timer();

	Session &session_;
	FidTable &fids_;
	Clones clones_;
	Clunks clunks_; /* each is held */
	bool are_clunks_old_ = false; /* the timer has seen them */
	/* By the task's ID. One that finds its place taken empties it. */
	Prefetch prefetched_[prefetches];
};

} // namespace p9rdma
