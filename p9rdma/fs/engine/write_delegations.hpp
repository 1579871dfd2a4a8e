/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/*
 * A mount's write delegations. The server recalls none for a request that names its file
 * by handle or by fid, so each of those waits here for what has been gathered.
 */
#pragma once

#include "write_delegation.hpp"

namespace p9rdma
{

/* Each function needs the session's lock. Those that wait return a negative errno or 0. */
class WriteDelegations : Immovable {
public:
	WriteDelegations(p9rdma_fs &of, Session &in) : fs(of), session(in)
	{
	}

	/* It orders recalls, and the mount's own changes. */
	u64 now() const
	{
		return clock_;
	}

	/* For a reply to a Topenat that was made at @start. It may go without. */
	void add(p9rdma_file &file, const p9rdma_entry &entry, u32 uid,
		 u8 flags, u64 start);
	WriteDelegation *find(ConstBytes handle) const;
	/* The same, if its status may be relied on, and added to. */
	WriteDelegation *find_trusted(ConstBytes handle) const;
	/* As it is closed. What it has gathered still goes, ahead of its Tclunk. */
	void give_up(p9rdma_file &file);

	/* These are for system calls. */

	int write_back(Caller &caller, p9rdma_caller *task, ConstBytes handle,
		       u8 what = WriteDelegation::data);
	int write_back_all(Caller &caller, p9rdma_caller *task);
	/* These three return 1 if no request is left to make. */
	int write(Caller &caller, const p9rdma_op &op, p9rdma_io &io);
	int set(Caller &caller, const p9rdma_op &op,
		const p9rdma_changes &changes, p9rdma_status &status);
	int get(Caller &caller, const p9rdma_op &op, p9rdma_status &status);

	/* Around any other request that changes that file. Nothing is gathered meanwhile. */
	void begin_change(u64 inode);
	void end_change(u64 inode);
	/* Whether no such request has been under way since @start, but for @own. */
	bool is_unchanged(u64 inode, u64 start, u32 own = 0) const;

	/* These are for the Notifier, which sends nothing while holds_up_tnotify(). */

	void recall(u64 inode);
	void recall_all();
	void end_lease();
	void observe(bool is_tick);

	bool holds_up_tnotify() const
	{
		return holding_up_;
	}

	/* These are for a WriteDelegation, which has gathered @count bytes. */

	bool take_room(u32 count, u32 more);
	void give_room(u32 count, u32 left);
	void note_written_back(WriteDelegation &it);

	p9rdma_fs &fs;
	Session &session;
	u64 lease_end_ms = 0;

private:
	/* Files that share one only go to the server more often. */
	struct Bucket {
		BoxList<WriteDelegation> delegations;
		u64 recalled = 0, changed = 0;
		u32 changes = 0; /* that are under way */
	};

	static constexpr u32 buckets = 64;

	template <typename Visit>
	static void for_each_in(Bucket &bucket, Visit visit);
	template <typename Visit> void for_each(Visit visit);
	void write_back_before_tnotify(WriteDelegation &it);
	void remove_if_done(WriteDelegation &it);

	Bucket buckets_[buckets];
	u64 clock_ = 0, all_recalled_ = 0;
	u32 count_ = 0, holding_up_ = 0, pages_ = 0;
};

} // namespace p9rdma
