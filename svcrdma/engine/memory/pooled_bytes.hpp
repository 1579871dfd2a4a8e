/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/* The part of a connection's memory gauges that one object accounts for. */
#pragma once

#include <svcrdma/boundary.h>
#include <svcrdma/engine/namespace.hpp>

namespace svcrdma
{

/* Whether what is not spare may be allocated. If not, no_memory is the result. */
enum Wait { no_wait, may_sleep };

/* For objects that come from a pool, which a shrinker may free. */
class PooledBytes : Immovable {
public:
	explicit PooledBytes(svcrdma_xprt *xprt) : xprt_(xprt)
	{
	}

	~PooledBytes()
	{
		set(0);
	}

	void set(u32 bytes)
	{
		const long change = long{ bytes } - bytes_;

		if (!change)
			return;
		svcrdma_count(xprt_, svcrdma_stat_memory_bytes, change);
		svcrdma_count(xprt_, svcrdma_stat_pooled_bytes, change);
		bytes_ = bytes;
	}

	u32 bytes() const
	{
		return bytes_;
	}

private:
	svcrdma_xprt *xprt_;
	u32 bytes_ = 0;
};

} // namespace svcrdma
