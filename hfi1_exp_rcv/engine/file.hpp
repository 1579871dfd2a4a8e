/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/* One open file: a process's share of a context, and the calls that it makes. */
#pragma once

#include "user_buf.hpp"

namespace exp_rcv
{

using File = exp_rcv_file;

} // namespace exp_rcv

struct exp_rcv_file : rdmaxx::Immovable {
	using Entry = exp_rcv::Entry;
	using Error = rdmaxx::Error;
	using Watch = exp_rcv::Watch;

	Error init(hfi1_exp_rcv *handle, exp_rcv_context *context, u32 quota,
		   bool caching);
	~exp_rcv_file();

	/* One at a time. A failure changes nothing. */
	Error update(exp_rcv_request &request);
	Error free(u64 tidlist, u32 count);
	Error read_invalid(u64 tidlist, u32 &count);

	/* At any time. */
	void unmapping(Watch &watch, u64 start, u64 end);
	void exiting(Watch &watch);
	void remapping(Watch &watch);

	/* For program_rcvarray(), and for counting errors. */
	exp_rcv_context &context() const
	{
		return *context_;
	}

	void add_entries(u32 entries, u32 pages)
	{
		held_ += entries;
		set_pinned(pinned_ + pages);
	}

private:
	using Batch = rdmaxx::List<Entry>;
	/* Declare one before taking the lock, which a watch must not die under. */
	using FreeList = rdmaxx::BoxList<Watch>;

	Error register_pages(Watch &watch, u32 pages, exp_rcv_request &done);
	Error program(exp_rcv::tid_user_buf &buffer, u32 asked,
		      exp_rcv_request &done);
	Error free_tids(rdmaxx::Span<const u32> tids);
	void list_remapped();

	/* These need the context's lock. */
	rdmaxx::Result<Entry *> find(u32 tid, const mm_struct *mm) const;
	void invalidate(Watch &watch, u64 start, u64 end);
	void list(Entry &entry);
	u32 retire(const Batch &batch);
	void release(const Batch &batch, FreeList &to_free);

	void set_pinned(u32 pages)
	{
		__atomic_store_n(&pinned_, pages, __ATOMIC_RELAXED);
	}

	hfi1_exp_rcv *handle_ = nullptr;
	exp_rcv_context *context_ = nullptr;
	u32 quota_ = 0;
	bool caching_ = false;
	exp_rcv::MemoryBytes memory_bytes_;

	/* For the call in progress. */
	exp_rcv::Scratch scratch_;
	u32 held_ = 0; /* entries, live or stale */

	bool remapped_ =
		false; /* atomic: a watch has been, since the last read */

	/* Written under the context's lock. */
	u32 pinned_ = 0;
	exp_rcv::BitSet<exp_rcv::max_entries> unreported_;
};
