/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/*
 * One mount's locks on one file. Each process of the client has a description of
 * its own, and its locks are that description's. So they also bind the server's
 * programs and its NFS clients.
 */
#pragma once

#include <functional>
#include <map>
#include <set>
#include <span>
#include <vector>

#include <tools/p9rdmad/base/archive.hpp>
#include <tools/p9rdmad/protocol/request.hpp>

#include "descriptors.hpp"

namespace p9rdmad
{

/* For one thread at a time. The calls return an errno, and never wait for a lock. */
class Locks {
public:
	using Opened = std::shared_ptr<Description>;
	/* Opens the file again, with that access. Null if it cannot. */
	using Reopen = std::function<Opened(int access)>;

	/* Is told of the bytes in which a lock has ended, or become shared. */
	using OnRelease = std::function<void(u64 first, u64 last)>;

	/* Each range is a unit of @limit. */
	explicit Locks(MountLimit &limit, OnRelease on_release = {})
		: limit_(limit), on_release_(std::move(on_release))
	{
	}

	/* EAGAIN if another's lock is in the way. @fid is the open fid's own. */
	int set(const Opened &fid, const FileLock &lock, const Reopen &reopen);
	/* Whether that is sure not to open the file again. */
	bool can_use(const Opened &fid, u32 process) const;
	/* Changes @lock to one that is in its way, or to unlocked. */
	int test(const Opened &fid, FileLock &lock) const;
	/* Whether it is worth trying again a set() that gave EAGAIN. */
	bool may_be_free(const Opened &fid, FileLock lock) const;
	/* Ends the locks of those who took them through no other fid. */
	void close(const Opened &fid);

	/* handover.cpp */
	void save(Saver &out);
	/* Keep @met until the fids are loaded: it has those of their descriptions. */
	void load(Loader &in, MountLimit &descriptors,
		  std::vector<Opened> &met);

	struct Range {
		u64 first, last;
		u8 type;
	};
	using Ranges =
		std::vector<Range>; /* in order; merged, but for flock_byte */

private:
	struct Owner {
		Opened description;
		Ranges ranges;
		std::set<const Description *> fids;
	};
	using Owners = std::map<u32, Owner>;

	bool with_flock(const Description &description) const;
	bool is_lent(const Opened &fid) const;
	Opened describe(const Opened &fid, const Reopen &reopen) const;
	const Opened &asker_for(const Opened &fid, u32 process) const;
	std::optional<Range> hidden_conflict(const Opened &asker, u32 process,
					     Range range) const;
	int prepare(Owner &owner, const Opened &fid, u8 type,
		    const Reopen &reopen) const;
	int take(const Owner &owner, Range range, std::span<const Range> before,
		 const Ranges &after) const;
	int change(Owner &owner, Range range, u8 record_type);
	Owners::iterator drop(Owners::iterator owner);

	MountLimit &limit_;
	const OnRelease on_release_;
	mutable std::optional<bool> with_flock_; /* see take() */
	Owners owners_;
	bool is_saved_ = false; /* so its locks are the next server's */
};

} // namespace p9rdmad
