/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/* The number by which a client knows that the data which it has cached is still good. */
#pragma once

#include <sys/stat.h>

#include <atomic>

#include "descriptors.hpp"

namespace p9rdmad
{

/* For any thread. */
class Versions {
public:
	/* Held while a file's data changes: the kernel sets its times before that. */
	class Change {
	public:
		Change(Versions &versions, const Node &node)
			: count_(versions.changes_of(node.id()))
		{
			count_++;
		}

		Change(const Change &) = delete;

		~Change()
		{
			count_--;
		}

	private:
		std::atomic<u32> &count_;
	};

	u64 of(const struct statx &status);

private:
	std::atomic<u32> &changes_of(FileId file);

	/* Files that share a count only lose their versions more often. */
	std::atomic<u32> changes_[1 << 14]{};
};

} // namespace p9rdmad
