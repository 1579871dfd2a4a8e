/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/* The locks that clients wait for, and the events that tell them to ask again. */
#pragma once

#include <atomic>
#include <condition_variable>
#include <functional>
#include <map>
#include <vector>

#include "descriptors.hpp"

namespace p9rdmad
{

class LockEvents;
class OpenFile;

/* Those of all mounts. For any thread, even with an Inode's lock. */
class LockWatches {
public:
	/* For a lock that this server has ended, or made shared. */
	void note_release(FileId file, u64 first, u64 last);
	/* For those of other programs, which it tests. One thread at a time. */
	void poll();
	/* Calls that ten times a second, while there is any watch. */
	[[noreturn]] void poll_for_ever();

private:
	friend LockEvents;

	struct Watch {
		Charge charge;
		LockEvents &events;
		const OpenFile &file;
		u32 fid;
		FileLock lock;
	};
	/* Those of one file are in the order in which they came. */
	using Watches = std::map<std::pair<FileId, u64>, Watch>;

	static auto of(Watches &watches, FileId file);
	Watches::iterator fire(Watches::iterator watch);

	Limit limit_{ 16, 8192 };
	std::mutex mutex_; /* of each LockEvents too */
	std::condition_variable added_, tested_;
	Watches waiting_;
	std::atomic<size_t> count_ = 0; /* of those, to be read with no lock */
	u64 made_ = 0;
	const OpenFile *under_test_ = nullptr;
};

/* One mount's. For any thread. */
class LockEvents {
public:
	explicit LockEvents(LockWatches &watches)
		: watches(watches), limit_(watches.limit_)
	{
	}

	/* Until its event has been taken. False if the mount has too many. */
	bool watch(const OpenFile &file, u32 fid, const FileLock &lock);
	/* Before @file ends, and without its Inode's lock. It may wait for poll(). */
	void cancel(const OpenFile &file);
	/* Up to @most fids that have had an event. */
	std::vector<u32> take(size_t most);
	void set_waker(std::function<void()> waker);

	LockWatches &watches;

private:
	friend LockWatches;

	MountLimit limit_;
	LockWatches::Watches fired_;
	std::function<void()> waker_;
	std::atomic<bool> has_watched_ = false;
};

} // namespace p9rdmad
