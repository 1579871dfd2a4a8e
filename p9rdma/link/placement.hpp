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

	/* These may run without it. Finds room for up to @length bytes. */
	Error gather(p9rdma_call &call, u32 length, bool server_reads);
	/* Takes bounce pages for as much, in place of the caller's. */
	Error bounce(p9rdma_call &call, bool server_reads);
	/*
	 * For a killed reader: whether the server may go on writing to the
	 * pages after it has left. If so, they are held until clear().
	 */
	bool keep_pages();
	/* Gives the caller what the server wrote, unless it has it already. */
	Error deliver(p9rdma_call &call, u32 length);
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
	void use_callers_pages(p9rdma_call &call, u32 length);
	Error copy(p9rdma_call &call, u32 length);
	u32 capacity() const;

	p9rdma_mount *mount_ = nullptr;
	Array<page *> pages_;
	rdmaxx_extent extent_{};
	/* From the first: bounce pages, or a dead caller's pages. */
	u32 held_ = 0;
};

} // namespace p9rdma
