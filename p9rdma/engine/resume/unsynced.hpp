/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/*
 * The files that have been written and not synced. The kernel's 9P client keeps no
 * copy of their data, so if the server loses power, all we can do is to say so.
 */
#pragma once

#include <p9rdma/engine/table.hpp>

namespace p9rdma
{

/* Each function needs the mount's lock. A file is its qid's path. */
class Unsynced {
public:
	/* By then the server has written it back: Linux starts after 30 s. */
	static constexpr u64 writeback_ms = 5ULL * 60 * 1000;

	Error init()
	{
		return files_.init();
	}

	/* Whether tick() has anything to do. */
	bool is_ageing() const
	{
		return is_ageing_;
	}

	/* A count of the writes so far. */
	u64 writes() const
	{
		return writes_;
	}

	/* Both fail with data_lost, once each after a loss. */
	Error note_write(u64 file, bool is_lost_already)
	{
		File *entry = files_.find_or_add(file);

		if (!entry)
			return Error::no_memory;
		entry->last_write = ++writes_;
		entry->written_ms = p9rdma_now_ms();
		entry->fails_sync |= is_lost_already;
		is_ageing_ = true;
		return take(entry->fails_write) || is_lost_already ?
			       Error::data_lost :
			       Error::none;
	}

	/* @writes is from before the Tfsync was sent. */
	Error note_sync(u64 file, u64 writes)
	{
		File *entry = files_.find(file);

		if (!entry)
			return Error::none;

		const bool fails = take(entry->fails_sync);

		entry->fails_write = false;
		if (entry->last_write <= writes)
			files_.erase(file);
		return fails ? Error::data_lost : Error::none;
	}

	/* Returns how many files it concerns. */
	u32 note_loss()
	{
		u32 count = 0;

		files_.for_each([&](File &entry, u64) {
			count += !entry.fails_sync;
			entry.fails_write = entry.fails_sync = true;
		});
		return count;
	}

	/* Only while the server is known to be running. */
	void tick()
	{
		const u64 now_ms = p9rdma_now_ms();

		if (now_ms - swept_ms_ < writeback_ms / 10)
			return;
		swept_ms_ = now_ms;
		is_ageing_ = false;
		files_.erase_if([&](const File &entry) {
			const bool is_old = now_ms - entry.written_ms >=
					    writeback_ms;

			is_ageing_ |= !entry.fails_sync && !is_old;
			return !entry.fails_sync && is_old;
		});
	}

private:
	struct File {
		u64 last_write = 0;
		u64 written_ms = 0;
		bool fails_write = false;
		bool fails_sync = false;
	};

	Table<File> files_;
	u64 writes_ = 0;
	u64 swept_ms_ = 0;
	bool is_ageing_ = false;
};

} // namespace p9rdma
