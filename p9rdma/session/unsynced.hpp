/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/*
 * The files on an async export that have been written and not synced. The kernel's
 * 9P client keeps no copy of their data, so if that is lost, all we can do is to say so.
 */
#pragma once

#include <rdmaxx/table.hpp>

namespace p9rdma
{

/* The calls that have yet to fail for a loss, once each. */
struct Unreported {
	bool write = false;
	bool sync = false;
};

struct FileId {
	u64 path; /* of its qid */
	u32 generation;
};

/* Each function needs the mount's lock. */
class Unsynced {
public:
	/* By then the server has seldom anything left to write. */
	static constexpr u64 sync_interval_ms = 5ULL * 60 * 1000;

	Error init()
	{
		return files_.init();
	}

	/* Whether a loss of power now may lose any data. */
	bool has_data() const
	{
		return writes_ > settled_ && !files_.empty();
	}

	bool has_data(const FileId &id) const
	{
		const File *file = find(id);

		return file && file->last_write > settled_;
	}

	/* A count of the writes so far. */
	u64 writes() const
	{
		return writes_;
	}

	/* Both fail with data_lost, for a loss that nobody has been told of. */
	Error note_write(const FileId &id)
	{
		if (!has_data())
			asked_ms_ = rdmaxx_now_ms();

		File *file = files_.find_or_add(id.path);

		if (!file)
			return Error::no_memory;
		if (file->generation != id.generation)
			*file = { .generation = id.generation };
		file->last_write = ++writes_;
		return take(file->unreported.write) ? Error::data_lost :
						      Error::none;
	}

	/* @writes is from before the Tfsync was sent. */
	Error note_sync(const FileId &id, u64 writes)
	{
		File *file = find(id);

		if (!file)
			return Error::none;

		const bool fails = take(file->unreported).sync;

		if (file->last_write <= writes)
			files_.erase(id.path);
		return fails ? Error::data_lost : Error::none;
	}

	/* For a write that was noted only after its data was lost. */
	void note_loss(const FileId &id)
	{
		if (File *file = find(id))
			file->unreported.sync = true;
		has_lost_ = true;
	}

	/* Returns how many files it concerns. */
	u32 note_loss()
	{
		u32 count = 0;

		files_.for_each([&](File &file, u64) {
			if (file.last_write <= settled_)
				return;
			file.unreported = { true, true };
			count++;
		});
		settled_ = writes_;
		has_lost_ |= count != 0;
		return count;
	}

	/* Of data that never reached the server. */
	void note_other_loss()
	{
		has_lost_ = true;
	}

	/* For syncfs(): whether any file has lost data since this last said so. */
	bool take_loss()
	{
		return take(has_lost_);
	}

	/* Whether it is time to have the server sync, so that the files can go. */
	bool take_turn_to_sync()
	{
		const u64 now_ms = rdmaxx_now_ms();

		if (!has_data() || now_ms - asked_ms_ < sync_interval_ms)
			return false;
		asked_ms_ = now_ms;
		return true;
	}

	/* @writes is from before the Tsyncfs was sent. */
	void note_all_synced(u64 writes)
	{
		settled_ = max(settled_, writes);
		files_.erase_if([&](const File &file) {
			return file.last_write <= settled_ &&
			       !file.unreported.sync;
		});
	}

private:
	struct File {
		u64 last_write = 0;
		u32 generation = 0;
		Unreported unreported{};
	};

	File *find(const FileId &id) const
	{
		File *file = files_.find(id.path);

		return file && file->generation == id.generation ? file :
								   nullptr;
	}

	Table<File> files_;
	u64 writes_ = 0;
	u64 settled_ = 0; /* the writes up to this one are on disk, or lost */
	u64 asked_ms_ = 0;
	bool has_lost_ = false;
};

} // namespace p9rdma
