/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/*
 * Finds a file by its inode number where the kernel will not, by reading the export's
 * directories. What it reads on the way to one file serves for the next.
 */
#pragma once

#include <sys/stat.h>

#include <chrono>
#include <functional>
#include <mutex>
#include <unordered_map>
#include <vector>

#include <tools/p9rdmad/base/system.hpp>

namespace p9rdmad
{

class Tree;

/* For any thread. */
class Search {
public:
	using Clock = std::chrono::steady_clock;
	using Test = std::function<bool(int fd, const struct statx &status)>;

	explicit Search(const Tree &tree) : tree_(tree)
	{
	}

	/* May wait for long. With O_PATH, or none. @is_it tells a reused number. */
	Fd find(uint64_t inode, const Test &is_it);
	/* Does not wait. Frees its memory if it has not been used of late. */
	void trim(Clock::time_point now);

private:
	struct Name {
		size_t directory;
		std::string text;
	};

	struct Progress {
		std::vector<std::string> directories = { "." };
		size_t next = 0; /* the first that has not been read */
		std::unordered_multimap<uint64_t, Name> names{};
		/* Until then, a file that it has not seen is taken to have gone. */
		Clock::time_point trusted_until{};
		bool is_partial = false; /* names were dropped, or have moved */
	};

	Fd try_names(uint64_t inode, const Test &is_it);
	void read_directory();
	Fd go_on(uint64_t inode, const Test &is_it);

	const Tree &tree_;
	std::mutex mutex_;
	Progress progress_;
	Clock::time_point used_at_;
};

} // namespace p9rdmad
