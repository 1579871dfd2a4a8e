/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/* Keeps other appends from coming between the requests that make up one. */
#pragma once

#include <chrono>
#include <memory>
#include <mutex>

namespace p9rdmad
{

class OpenFile;

/* One file's, for all mounts. Its mutex is held around each append. */
class AppendTurn {
public:
	using Clock = std::chrono::steady_clock;
	using File = std::shared_ptr<OpenFile>;

	bool is_open_to(const File &file) const
	{
		return holder_.expired() || Clock::now() >= until_ ||
		       !(holder_.owner_before(file) ||
			 file.owner_before(holder_));
	}

	/* Until @file is closed, if that is sooner. */
	void keep_for(const File &file, Clock::duration time)
	{
		holder_ = file;
		until_ = Clock::now() + time;
	}

	void end()
	{
		holder_.reset();
	}

	std::mutex mutex;

private:
	std::weak_ptr<OpenFile> holder_;
	Clock::time_point until_;
};

} // namespace p9rdmad
