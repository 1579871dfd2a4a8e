/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/*
 * The threads that serve all mounts. Whichever is woken for a request also does
 * it, and may wait for a disk; so another is started if none would be left.
 */
#pragma once

#include <atomic>
#include <cstdint>
#include <deque>
#include <functional>
#include <mutex>

#include <tools/p9rdmad/base/system.hpp>

namespace p9rdmad
{

/* For any thread. It is never destroyed: its threads end with the process. */
class Threads {
public:
	/* May be called when there is nothing to do. */
	using Handler = std::function<void(uint32_t key, bool readable)>;

	/* Held by a handler around what may take long. */
	class Busy {
	public:
		explicit Busy(Threads &threads);
		Busy(const Busy &) = delete;
		~Busy();

	private:
		Threads &threads_;
	};

	explicit Threads(Handler handler);

	/* Calls the handler whenever more can be read, until @fd is closed. */
	void watch(int fd, uint32_t key);
	/* Calls it once. */
	void post(uint32_t key);
	/* Ends half of the threads that are spare. */
	void trim();

private:
	static constexpr uint32_t posted = ~0U, leave = ~1U;

	void start();
	void serve();
	bool take_posted(uint32_t &key);

	const Handler handler_;
	const Fd epoll_, event_;
	std::atomic<int> free_ = 0; /* those that are not Busy */
	std::mutex mutex_;
	std::deque<uint32_t> posted_;
};

} // namespace p9rdmad
