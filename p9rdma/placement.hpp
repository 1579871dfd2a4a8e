/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/*
 * The memory that a server reads or writes for one request: the caller's own
 * pages if they have no gaps, or else stand-ins, with a copy.
 */
#pragma once

#include <rdmaxx/memory.hpp>

#include "boundary.h"

namespace p9rdma
{

using namespace rdmaxx;

class Placement : Pinned {
public:
	~Placement();

	/* These need the lock, and a device. */
	Error prepare(p9rdma_mount *mount, rdmaxx_qp *qp, u32 max_pages);
	/* Under a new key. The region is then to be registered. */
	Error map(bool server_reads);
	/* Under the key and address that the server already has. */
	Error map_again();
	void unmap();
	/* After unmap(), and before the queue pair is destroyed. May sleep. */
	void destroy_region();

	/* These may run without it. Finds room for up to @length bytes. */
	Error gather(p9rdma_call &call, u32 length, bool server_reads);
	/*
	 * Puts stand-ins where the caller's pages are. A mapping that exists
	 * is not changed.
	 */
	Error stand_in(p9rdma_call &call, bool server_reads);
	/* Gives the caller what the server wrote, unless it has it already. */
	Error deliver(p9rdma_call &call, u32 length);
	/* Frees the stand-ins. They must be unmapped. */
	void clear();

	bool mapped() const
	{
		return mapped_;
	}

	bool borrows_pages() const
	{
		return !stand_ins_;
	}

	u32 length() const
	{
		return extent_.length;
	}

	const rdmaxx_remote &remote() const
	{
		return remote_;
	}

	rdmaxx_region *region() const
	{
		return region_.get();
	}

private:
	void borrow(p9rdma_call &call, u32 length);
	Error copy(p9rdma_call &call, u32 length);
	u32 capacity() const;

	p9rdma_mount *mount_ = nullptr;
	Array<page *> pages_;
	Handle<rdmaxx_region, rdmaxx_region_destroy> region_;
	rdmaxx_extent extent_{};
	rdmaxx_remote remote_{};
	u32 stand_ins_ = 0; /* pages that we own, from the first */
	bool mapped_ = false;
};

} // namespace p9rdma
