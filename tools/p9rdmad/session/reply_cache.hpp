/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/*
 * The last replies to each mount, so that a request that is sent again is done only
 * once. They lie in a file in memory, which outlasts a crash of this process.
 */
#pragma once

#include <mutex>
#include <vector>

#include <tools/p9rdmad/base/key.hpp>
#include <tools/p9rdmad/protocol/job.hpp>

namespace p9rdmad
{

/* One mount's. For any thread. */
class ReplyCache {
public:
	struct Entry {
		/* A job that is uncommitted has its reply, and awaits the disk. */
		enum State : u8 { empty, started, answered, uncommitted };

		u64 number;
		u32 error, count;
		u16 length;
		u8 type;
		State state;
		u8 reply[364];
	};

	struct Record {
		u64 id; /* 0 if the record is free */
		Key mount;
		Entry entries[Sequence::slots];
	};

	explicit ReplyCache(Record &record) : record_(record)
	{
	}

	u64 id() const
	{
		return record_.id;
	}

	Record &record() const
	{
		return record_;
	}

	/* If @job has been answered, gives it that reply, and returns its errno. */
	std::optional<int> replay(Job &job);
	/* Returns whether an earlier server had started on it too. */
	bool note_start(const Request &request);
	void note_answer(const Sequence &sequence, Job &job, int error,
			 Entry::State state = Entry::answered);
	/* As if it had never started. */
	void forget(const Sequence &sequence);
	/* Of the jobs that the last server left uncommitted. */
	void settle(bool are_on_disk);
	/* After a crash: those locks have gone, and must be asked for again. */
	void forget_locks();
	/* From now on, jobs that end leave no trace. */
	void freeze();

private:
	Record &record_;
	std::mutex mutex_;
	bool is_frozen_ = false;
};

/* All of them. For one thread at a time. */
class ReplyCaches {
public:
	/* Maps @file, and empties it if it has another format. Throws. */
	ReplyCaches(const Fd &file, u32 least_mounts);
	ReplyCaches(const ReplyCaches &) = delete;
	~ReplyCaches();

	/* Those that an earlier server left. */
	std::vector<ReplyCache::Record *> take_left()
	{
		return std::exchange(left_, {});
	}

	/* Null if there is no room. */
	ReplyCache::Record *make(const Key &mount);
	void free(ReplyCache::Record &record);

private:
	static constexpr u64 format = 0x0100'6c70'6572'3970; /* "p9repl", 1 */

	size_t size_;
	u8 *mapping_;
	Span<ReplyCache::Record> records_;
	std::vector<ReplyCache::Record *> free_, left_;
};

} // namespace p9rdmad
