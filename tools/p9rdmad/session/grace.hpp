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
#include <system_error>

#include <tools/p9rdmad/base/log.hpp>
#include <tools/p9rdmad/files/services.hpp>

namespace p9rdmad
{

/* For any thread. */
class Grace {
public:
	using Clock = std::chrono::steady_clock;

	/* After strike_off() has failed, or for a mount that is still reclaiming. */
	static constexpr std::chrono::seconds retry_time{ 5 };
	/* So that no client keeps all others from their locks for ever. */
	static constexpr unsigned most_extensions = 120;

	explicit Grace(Holders &holders) : holders_(holders)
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

	/* May wait for review(). */
	bool awaits(const Key &mount)
	{
		const std::lock_guard lock(mutex_);

		return awaited_.contains(mount);
	}

	/* It has had a lock back, and may have more. */
	void note_progress(const Key &mount)
	{
		const std::lock_guard lock(mutex_);

		reclaiming_.insert(mount);
	}

	void note_reclaimed(const Key &mount)
	{
		const std::lock_guard lock(mutex_);

		if (awaited_.erase(mount) && awaited_.empty())
			end("all locks are reclaimed");
	}

	/*
	 * May wait for a disk. Until this succeeds, no other may have the locks of
	 * @mount: it could reclaim them after the next start, and go on unawares.
	 */
	bool strike_off(const Key &mount)
	{
		const int error =
			holders_.note_holder(Holding::locks, mount, false);

		if (error)
			log_limited(
				"an absent client's locks are kept, as --state-dir cannot record their end: " +
				std::generic_category().message(error) +
				". Make it writable");
		return !error;
	}

	/* May wait for a disk. */
	void review(Clock::time_point now)
	{
		const std::lock_guard lock(mutex_);

		if (!is_on_ || now < end_)
			return;
		if (extensions_++ >= most_extensions)
			reclaiming_.clear();
		late_ += std::erase_if(awaited_, [&](const Key &mount) {
			return !reclaiming_.erase(mount) && strike_off(mount);
		});
		end_ = now + retry_time;
		if (awaited_.empty())
			end("--grace is over, and " + std::to_string(late_) +
			    " mounts have lost their locks");
	}

private:
	void end(const std::string &why)
	{
		is_on_ = false;
		log(why);
	}

	Holders &holders_;
	std::atomic<bool> is_on_ = false;
	std::mutex mutex_;
	std::set<Key> awaited_;
	std::set<Key> reclaiming_; /* since end_ was last reached */
	Clock::time_point end_;
	unsigned extensions_ = 0;
	size_t late_ = 0; /* those that have been struck off */
};

} // namespace p9rdmad
