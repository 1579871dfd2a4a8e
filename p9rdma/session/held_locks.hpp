/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/* The locks that the server has granted, to ask for again if it loses them. */
#pragma once

#include <rdmaxx/ordered_set.hpp>
#include <rdmaxx/9p/messages.hpp>
#include <rdmaxx/list.hpp>

namespace p9rdma
{

/* The fields of a Tlock. */
struct LockRange {
	static LockRange of(u32 fid, const p9::FileLock &lock, u64 file);

	p9::Tlock as_tlock(u32 flags) const
	{
		return {
			fid, { type, first, last - first + 1, owner }, flags, {}
		};
	}

	u64 file; /* its qid's path */
	u64 first, last;
	u32 fid;
	u32 owner;
	u8 type;
};

/* Each function needs the mount's lock. */
class HeldLocks {
public:
	/* In place of an instance: we have granted it, under a write delegation. */
	static constexpr u64 delegated = 0;

	bool empty() const
	{
		return held_.empty();
	}

	/* Whether its owner has any lock in @range. */
	bool has_any(const LockRange &range) const
	{
		return find(range, range.first, range.last);
	}

	bool has_any_on(u64 file) const;
	/* The first of those on @file that is delegated. Null if none. */
	const LockRange *next_delegated(u64 file) const;
	bool is_delegated(const LockRange &range) const;

	/* A lock or an unlock that @instance of the server has done. */
	Error set(const LockRange &range, u64 instance);
	/* An unlock that its caller could not wait to send. Its locks stay. */
	Error defer(const LockRange &range);
	/* All that was taken or deferred through @fid. */
	void forget(u64 file, u32 fid);

	/*
	 * The first, from that one on, that @instance lacks. Null if none. An owner's
	 * come from the highest down, so that the server's kernel finds each one's
	 * place at the head of its list.
	 */
	const LockRange *next_to_reclaim(const LockRange &from,
					 u64 instance) const;
	void note_reclaimed(const LockRange &range, u64 instance);
	/* Null if none. It stays until note_unlocked(). */
	const LockRange *next_deferred() const;
	Error note_unlocked(const LockRange &range);

private:
	/* An owner's locks do not overlap, so they are in order at both ends. */
	struct Key {
		bool operator<(const Key &other) const;

		u64 file;
		u32 owner;
		u64 last;
	};

	struct Entry {
		Key key() const
		{
			return { range.file, range.owner, range.last };
		}

		LockRange range{};
		u64 instance = 0;
	};

	struct Deferred {
		Deferred *next = nullptr;
		LockRange range{};
	};

	Entry *find(const LockRange &range, u64 first, u64 last) const;
	Entry *after(const LockRange &range) const;
	Error defer_through(const LockRange &range, u32 fid);

	OrderedSet<Entry> held_;
	BoxList<Deferred> deferred_;
};

} // namespace p9rdma
