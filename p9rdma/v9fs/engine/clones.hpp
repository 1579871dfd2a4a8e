/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/* The walks with no names that the server has yet to hear of. */
#pragma once

#include <p9rdma/session/folding.hpp>

namespace p9rdma
{

/* Each function needs the session's lock. */
class Clones {
public:
	bool is_full() const
	{
		return count_ == most;
	}

	void add(u32 fid, u32 source)
	{
		if (!is_full())
			entries_[count_++] = { { fid, source }, false };
	}

	/* Empty if @fid is none. */
	Folding::Clone find(u32 fid)
	{
		for (const Entry &entry : entries()) {
			if (entry.clone.fid == fid)
				return entry.clone;
		}
		return {};
	}

	/* For a fid that the core drops. Returns whether any clone needs it. */
	bool keep_source(u32 fid)
	{
		bool is_needed = false;

		for (Entry &entry : entries()) {
			if (entry.clone.source == fid)
				is_needed = entry.keeps_source = true;
		}
		return is_needed;
	}

	/* For one that is about to stand for something else. */
	void forget_source(u32 fid)
	{
		for (Entry &entry : entries()) {
			if (entry.clone.source == fid)
				entry.clone.source = no_fid;
		}
	}

	/* Returns a source that was kept for @fid alone, or no_fid. */
	u32 remove(u32 fid)
	{
		for (Entry &entry : entries()) {
			if (entry.clone.fid != fid)
				continue;

			const Entry old = entry;

			entry = entries_[--count_];
			return old.keeps_source &&
					       !keep_source(old.clone.source) ?
				       old.clone.source :
				       no_fid;
		}
		return no_fid;
	}

private:
	static constexpr u32 most = 16;

	struct Entry {
		Folding::Clone clone;
		bool keeps_source = false;
	};

	Span<Entry> entries()
	{
		return { entries_, count_ };
	}

	Entry entries_[most];
	u32 count_ = 0;
};

} // namespace p9rdma
