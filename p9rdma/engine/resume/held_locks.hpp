/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/* The locks that the server has granted, to ask for again if it loses them. */
#pragma once

#include <p9rdma/engine/table.hpp>
#include <rdmaxx/9p.hpp>
#include <rdmaxx/list.hpp>

namespace p9rdma
{

/* The fields of a Tlock. */
struct LockRange {
	u64 file; /* its qid's path */
	u64 first, last;
	u32 fid;
	u32 process;
	u8 type;
};

/* Each function needs the mount's lock. */
class HeldLocks {
public:
	Error init()
	{
		return files_.init();
	}

	bool empty() const
	{
		return files_.empty();
	}

	/* A lock or an unlock that @instance of the server has done. */
	Error set(const LockRange &range, u64 instance);
	/* An unlock that its caller could not wait to send. */
	Error defer(const LockRange &range);
	/* All that was taken or deferred through @fid. */
	void forget(u64 file, u32 fid);

	/* The first, from that file on, that @instance lacks. Null if none. */
	const LockRange *next_to_reclaim(u64 &file, u64 instance) const;
	void note_reclaimed(const LockRange &range, u64 instance);
	/* Null if none. It stays until note_unlocked(). */
	const LockRange *next_deferred() const;
	void note_unlocked(const LockRange &range);

private:
	struct Entry {
		Entry *next = nullptr;
		LockRange range{};
		u64 instance = 0;
	};

	using Entries = BoxList<Entry>;

	static Error add(Entries &entries, const LockRange &range,
			 u64 instance);
	static Error overlay(Entries &entries, LockRange top, u64 instance);

	Table<Entries> files_;
	Entries deferred_;
};

} // namespace p9rdma
