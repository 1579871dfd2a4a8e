/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/*
 * The memory that a server reads or writes for one request: the caller's own
 * pages if they have no gaps, or else bounce pages, with a copy.
 */
#pragma once

#include <common/client/region.hpp>
#include <p9rdma/boundary.h>
#include <rdmaxx/memory.hpp>

namespace p9rdma
{

using namespace rdmaxx;

class Placement : Immovable {
public:
	~Placement();

	/* These need the lock, and a device. */
	Error prepare(p9rdma_mount *mount, rdmaxx_qp *qp, u32 max_pages);
	Error map(bool server_reads);

	/*
	 * Finds room for up to @length bytes from the cursor of @data. False unless
	 * its own pages will do, and then bounce() must follow.
	 */
	bool gather(p9rdma_data *data, u32 length);
	/* These two may wait for memory or for a page fault, and need no lock. */
	Error bounce(p9rdma_data *data, bool server_reads);
	/* Between the bounce pages and the cursor of @data. */
	Error copy(p9rdma_data *data, u32 length);
	/*
	 * For a reader that leaves: whether the server may go on writing to the
	 * pages. If so, they are held until clear(). @is_callers: the current task's.
	 */
	bool keep_pages(bool is_callers);
	/* Lets go of the pages that are held. They must be unmapped. */
	void clear();

	bool is_zero_copy() const
	{
		return !held_;
	}

	u32 length() const
	{
		return extent_.length;
	}

	client::Region region;

private:
	void use_callers_pages(p9rdma_data *data, u32 length);
	u32 capacity() const;

	p9rdma_mount *mount_ = nullptr;
	Array<page *> pages_;
	rdmaxx_extent extent_{};
	/* From the first: bounce pages, or a dead caller's pages. */
	u32 held_ = 0;
};

} // namespace p9rdma
