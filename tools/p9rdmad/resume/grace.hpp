/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/*
 * After a server has lost its locks, the time in which their holders may ask for
 * them again, and nobody else gets any.
 */
#pragma once

#include <atomic>
#include <chrono>
#include <mutex>
#include <set>

#include <tools/p9rdmad/files/services.hpp>
#include <tools/p9rdmad/log.hpp>

namespace p9rdmad
{

/* For any thread. */
class Grace {
public:
	using Clock = std::chrono::steady_clock;

	explicit Grace(Services &services) : services_(services)
	{
	}

	void start(std::set<Key> holders, Clock::time_point end)
	{
		const std::lock_guard lock(mutex_);

		awaited_ = std::move(holders);
		end_ = end;
		is_on_ = !awaited_.empty();
		if (is_on_)
			log("no new locks until " +
			    std::to_string(awaited_.size()) +
			    " mounts have reclaimed theirs, or --grace is over");
	}

	bool is_on() const
	{
		return is_on_;
	}

	bool awaits(const Key &mount)
	{
		const std::lock_guard lock(mutex_);

		return !is_over_ && awaited_.contains(mount);
	}

	void note_reclaimed(const Key &mount)
	{
		const std::lock_guard lock(mutex_);

		if (awaited_.erase(mount) && awaited_.empty() && !is_over_)
			end("all locks are reclaimed");
	}

	/*
	 * May wait for a disk; one thread at a time. Those who are late are struck off
	 * before their locks are given away, or they could reclaim after the next start.
	 */
	void review(Clock::time_point now)
	{
		std::unique_lock lock(mutex_);

		if (!is_on_ || now < end_)
			return;
		is_over_ = true;

		const std::set<Key> late = awaited_;

		lock.unlock();
		for (const Key &mount : late)
			services_.note_locks(mount, false);
		lock.lock();
		end("--grace is over, and " + std::to_string(late.size()) +
		    " mounts have lost their locks");
	}

private:
	void end(const std::string &why)
	{
		awaited_.clear();
		is_on_ = false;
		log(why);
	}

	Services &services_;
	std::atomic<bool> is_on_ = false;
	std::mutex mutex_;
	std::set<Key> awaited_;
	Clock::time_point end_;
	bool is_over_ = false;
};

} // namespace p9rdmad
