/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/* The files that a mount knows, and those that it has open. */
#pragma once

#include <charconv>

#include <tools/p9rdmad/base/limit.hpp>
#include <tools/p9rdmad/base/system.hpp>
#include <tools/p9rdmad/protocol/message.hpp>

namespace p9rdmad
{

/* A device and an inode. It is one file's for as long as that is held. */
using FileId = std::pair<dev_t, u64>;

/* A file of any type, whatever becomes of its name. */
struct Node {
	Fd fd; /* O_PATH */
	mode_t type;
	dev_t device;
	u64 inode;
	std::string identity; /* for its handles, if its mount resumes */

	FileId id() const
	{
		return { device, inode };
	}

	bool is_same(const Node &other) const
	{
		return inode == other.inode && device == other.device;
	}
};

/* An open file description. */
struct Description {
	/* In @flags, beside those of open(). Handles and handovers have them. */
	static constexpr int stable_writes = 1
					     << 29; /* as its client was told */
	static constexpr int short_offsets = 1 << 30;
	static constexpr int by_openat = 1 << 28;
	static constexpr int own_flags = stable_writes | short_offsets |
					 by_openat;

	Charge charge;
	Fd fd;
	int flags;

	bool reads() const
	{
		return (flags & O_ACCMODE) == O_RDONLY ||
		       (flags & O_ACCMODE) == O_RDWR;
	}

	bool writes() const
	{
		return (flags & O_ACCMODE) == O_WRONLY ||
		       (flags & O_ACCMODE) == O_RDWR;
	}
};

/* For calls that take no O_PATH descriptor. It leads to a link, not through it. */
class ProcPath {
public:
	explicit ProcPath(int fd)
	{
		std::to_chars(text_ + prefix_length, std::end(text_) - 1, fd);
	}

	const char *get() const
	{
		return text_;
	}

private:
	static constexpr size_t prefix_length = sizeof("/proc/self/fd/") - 1;

	char text_[32] = "/proc/self/fd/";
};

} // namespace p9rdmad
