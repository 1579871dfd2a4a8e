/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/*
 * The kernel's lease on a file that is open nowhere else. Whoever opens it then waits,
 * and this process gets SIGIO.
 */
#pragma once

#include "descriptors.hpp"

namespace p9rdmad
{

class WriteLease {
public:
	WriteLease() = default;
	WriteLease(WriteLease &&) = default;

	/* It is false if the kernel refuses. */
	explicit WriteLease(std::shared_ptr<Description> description)
	{
		const int fd = description->fd.get();

		/* Or SIGIO would go to this thread, which may have ended by then. */
		if (!fcntl(fd, F_SETOWN, getpid()) &&
		    !fcntl(fd, F_SETLEASE, F_WRLCK))
			description_ = std::move(description);
	}

	~WriteLease()
	{
		end();
	}

	explicit operator bool() const
	{
		return bool(description_);
	}

	const std::shared_ptr<Description> &description() const
	{
		return description_;
	}

	bool is_breaking() const
	{
		return fcntl(description_->fd.get(), F_GETLEASE) != F_WRLCK;
	}

	void end()
	{
		if (const auto description =
			    std::exchange(description_, nullptr))
			fcntl(description->fd.get(), F_SETLEASE, F_UNLCK);
	}

private:
	std::shared_ptr<Description> description_;
};

} // namespace p9rdmad
