/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/*
 * What a file's sole user has done, and the server does not know of yet: one run of bytes,
 * attributes, and locks. Writing that back needs no memory, and no lock of the VFS's.
 */
#pragma once

#include <rdmaxx/handle.hpp>

#include "open_files.hpp"

namespace p9rdma
{

class WriteDelegations;

/* Each function needs the session's lock. Any that waits or writes back may free it. */
class WriteDelegation : Immovable {
public:
	/* @flags are Ropenat's. */
	WriteDelegation(WriteDelegations *all, p9rdma_file *file,
			const p9rdma_entry *entry, u32 uid, u8 flags);

	bool is_of(ConstBytes handle) const;
	/* Whether anything more may be done without the server. */
	bool is_trusted() const;

	bool is_busy() const
	{
		return is_due_ || sends_locks_;
	}

	bool has_gathered() const
	{
		return count_ || attributes_.valid;
	}

	/* For these three, it must be trusted and not busy. They are false if they refuse. */

	/* It sets the results in @io. */
	bool gather(p9rdma_io &io);
	bool gather(const p9rdma_changes &changes, u32 uid);
	bool grant(const LockRange &lock);

	/* Whether what it has must go ahead of @io, for that to be gathered. */
	bool is_in_the_way(const p9rdma_io &io) const;
	/* With what is gathered, but for the times that the server will give it. */
	p9rdma_status status() const;

	void learn(const p9rdma_status &status);
	/* Of a write that goes straight to the server. */
	void note_write(const p9rdma_io &io)
	{
		next_offset_ = io.offset + io.count;
	}

	enum What : u8 {
		data = 1, /* if any is gathered, with the attributes */
		status_too = 2, /* even if none is */
		locks = 4,
		clunk = 8, /* if there is data, and nothing else needs the fid */
	};

	/* Starts to send that. Returns whether it is busy. It is not freed if so. */
	bool write_back(u8 what);
	/* Until it is no longer busy. Returns a negative errno or 0. */
	int await(Caller &caller, p9rdma_caller *task,
		  bool is_for_unlock = false);
	/* When a connection has ended, or the mount has resumed. */
	void observe();

	WriteDelegation *next = nullptr;
	p9rdma_file &file;
	bool is_held = true;
	bool holds_up_tnotify = false; /* while it is busy */
	bool is_awaited = false; /* by a syncfs() */
	bool knows_status = false;
	bool is_older = false; /* its status, than a tick */
	/* The server has then stored that we may have locks, and we have caught up. */
	bool has_locked = false;
	bool is_owner, is_root; /* on the server */

private:
	struct Sleeper {
		Sleeper *next;
		p9rdma_caller *task;
		bool is_done;
	};

	u64 size() const;
	void advance();
	void send_lock(const LockRange &range);
	void take_rlock();
	void lose_locks(const LockRange &range);
	void send_data();
	int take_rwriteback();
	void end_data(int error);

	WriteDelegations &all_;
	Session &session_;
	const p9rdma_handle handle_;
	const u32 uid_;
	p9rdma_status status_;

	Handle<p9rdma_data, p9rdma_free_gathered> bytes_;
	u64 offset_ = 0;
	u32 count_ = 0, sent_ = 0;
	u64 next_offset_ = no_offset; /* after the last write */
	p9::Attributes attributes_{};
	u32 locks_granted_ = 0;

	static constexpr u64 no_offset = ~0ULL;

	bool is_due_ = false, sends_locks_ = false, clunks_ = false,
	     is_sending_ = false;
	u64 sent_at_ = 0; /* by WriteDelegations::now() */
	LockRange lock_{}; /* that is being sent */
	List<Sleeper> sleepers_;
	Request request_;
	u8 room_[p9::size_of(p9::Rwriteback{})]{};
};

} // namespace p9rdma
