/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/* A request, on its way to the files and back. */
#pragma once

#include <atomic>
#include <functional>

#include "request.hpp"

namespace p9rdmad
{

struct Job {
	/* In place of an errno, for a mount that resumes. It has not been done. */
	static constexpr int fid_is_missing = 1 << 16; /* the one in @count */
	static constexpr int try_later = fid_is_missing + 1;
	/* It is to be run again after Dispatcher::wake(). */
	static constexpr int parked = try_later + 1;

	Request request;
	Bytes message; /* the request, as it arrived */
	/* A write's data, or room for that of a read or a directory. */
	Bytes data;
	u32 count = 0; /* how much of @data was moved */
	/* What follows the header. A transfer may leave out a lone @count. */
	Encoder reply;
	u32 prefetched_length =
		0; /* of the end of that, which its size omits */
	bool may_be_done = false; /* by a server that has crashed */
	bool is_extended = false; /* its connection */
	/* If set, called once its change is made, before the wait for the disk. */
	std::function<void()> before_commit;
	/* Set at any time: the client would rather not wait. */
	std::atomic<bool> flushed = false;
};

} // namespace p9rdmad
