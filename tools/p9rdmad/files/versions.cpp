// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
#include "versions.hpp"

#include <tools/p9rdmad/base/hash.hpp>

#include "tree.hpp"

namespace p9rdmad
{
namespace
{

constexpr int64_t ns_per_s = 1'000'000'000;
/* File times move with the kernel's tick, and on some disks every 2 s. */
constexpr int64_t margin_ns = 50'000'000, coarse_step_ns = 2 * ns_per_s;

/* Whether another change could be given the same time. */
bool is_recent(const statx_timestamp &change)
{
	timespec now;

	clock_gettime(CLOCK_REALTIME, &now);
	if (change.tv_sec < now.tv_sec - 3 || change.tv_sec > now.tv_sec + 1)
		return false;

	const int64_t age_ns = (now.tv_sec - change.tv_sec) * ns_per_s +
			       now.tv_nsec - change.tv_nsec;

	return age_ns < margin_ns + (change.tv_nsec ? 0 : coarse_step_ns);
}

} // namespace

std::atomic<u32> &Versions::changes_of(FileId file)
{
	return changes_[hash_of({ file.first, file.second }) %
			std::size(changes_)];
}

/* The clock comes first: a change that the count then misses gets a later time. */
u64 Versions::of(const struct statx &status)
{
	const statx_timestamp &ctime = status.stx_ctime,
			      &mtime = status.stx_mtime;

	if (is_recent(ctime) ||
	    changes_of({ device_of(status), status.stx_ino }))
		return p9::Status::no_version;
	return max<u64>(1,
			hash_of({ static_cast<u64>(ctime.tv_sec), ctime.tv_nsec,
				  static_cast<u64>(mtime.tv_sec), mtime.tv_nsec,
				  status.stx_size }));
}

} // namespace p9rdmad
