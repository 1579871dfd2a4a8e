/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/* What a mount keeps of its replies, for a server that may forget them. */
#pragma once

#include <p9rdma/link/message.hpp>
#include <rdmaxx/table.hpp>

#include "held_locks.hpp"
#include "lost_locks.hpp"
#include "session_state.hpp"
#include "unsynced.hpp"

struct file;

namespace p9rdma
{

/* How to make a fid again. */
struct FidRecord {
	ConstBytes bytes() const
	{
		return { handle, length };
	}

	FileId file_id() const
	{
		ConstBytes start = bytes();

		return { file,
			 decode<HandleStart>(start).value().generation.get() };
	}

	u64 file = 0; /* its qid's path, once it is open */
	struct file *description = nullptr; /* that it is open for, if known */
	bool is_open = false;
	bool syncs_writes = false;
	bool may_have_locks = false; /* kept only for the 9P core's */
	bool lost_lock = false; /* it has joined its file in LostLocks */
	Unreported unreported{}; /* of a loss while it was open */
	u8 length = 0;
	u8 handle[max_handle_size];
};

constexpr u32 longest_name = 255;

/* How to make the fid of an attribute again. */
struct XattrRecord {
	u64 size = 0;
	u32 file_fid = no_fid;
	u8 length = 0;
	u8 name[longest_name];
};

/* How things stood when a request was sent. */
struct Sent {
	u64 instance = 0;
	u64 writes = 0;
	u32 losses = 0;
};

/* Each function needs the mount's lock. */
class RecoveryState {
public:
	Error init();

	Sent now(const SequenceSlot &slot) const
	{
		return { state.instance(), unsynced.writes(),
			 state.losses_before(slot) };
	}

	/* These are for requests that have succeeded. */

	void note_attach(u32 fid, ConstBytes handle, const Sent &sent);
	void note_walk(const p9::Twalk &walk, u16 steps, ConstBytes handle);
	void note_made(u32 fid, ConstBytes handle);
	void note_open(u32 fid, u32 flags, const Opened &opened,
		       ConstBytes handle);
	void note_xattr(const p9::Txattrwalk &walk, u64 size);
	void note_lock(const p9::Tlock &granted);
	/* Both fail with data_lost, for a loss that the file's user must hear of. */
	Error note_write(u32 fid, const Sent &sent);
	Error note_sync(u32 fid, const Sent &sent);

	/* Leaves it for reclaim() to send. */
	Error defer_unlock(const p9::Tlock &unlock);
	void note_description(u32 fid, struct file *description);
	void note_locking(u32 fid);
	void note_unlocked(const LockRange &range);
	void forget(u32 fid);
	Error note_lock_lost(const LockRange &range);
	/* After the last note_lock_lost(), and before any caller goes on. */
	void find_fids_of_lost_locks();

	/* Whether it must fail, as its user may count on a lock that has gone. */
	bool needs_lost_lock(const p9::Summary &request) const;

	/* Of all that was not synced. Returns how many files that concerns. */
	u32 note_loss();

	/*
	 * A server that has lost all fids would attach to whatever has the export's
	 * path, such as the directory beneath a disk that is late. This fid shows it
	 * the right one. It is no_fid if there is no need.
	 */
	u32 fid_to_precede_attach() const
	{
		return export_known_to_ == state.instance() ? no_fid : root_;
	}

	void note_export_known(u64 instance)
	{
		export_known_to_ = instance;
	}

	bool is_root(u32 fid) const
	{
		return fid == root_;
	}

	const XattrRecord *find_xattr(u32 fid) const
	{
		return xattrs_.find(fid);
	}

	const FidRecord *find(u32 fid) const
	{
		return fids_.find(fid);
	}

	/* If not, a lock or a write went unrecorded for want of memory. */
	bool is_complete() const
	{
		return is_complete_;
	}

	SessionState state;
	HeldLocks locks;
	LostLocks lost_locks;
	Unsynced unsynced;

private:
	FidRecord *keep(u32 fid, ConstBytes handle);
	FidRecord *find_open(u32 fid) const;
	bool may_be_lost(u32 fid, u8 type) const;
	Result<LockRange> range_of(const p9::Tlock &lock) const;
	void note_shortage(Error error);

	Table<FidRecord> fids_;
	Table<XattrRecord> xattrs_;
	u32 root_ = no_fid; /* of the first attach */
	u64 export_known_to_ = 0; /* an instance of the server */
	bool is_complete_ = true;
};

} // namespace p9rdma
