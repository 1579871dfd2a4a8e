/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/* Memory regions: ours, and those that the other side has described. */
#pragma once

#include <rdmaxx/arithmetic.hpp>

#include "resource.hpp"

namespace rpma
{

inline constexpr int flush_usages = RPMA_MR_USAGE_FLUSH_TYPE_VISIBILITY |
				    RPMA_MR_USAGE_FLUSH_TYPE_PERSISTENT;

/* A region as a work request names it. address + size does not wrap. */
struct Extent {
	uint64_t address = 0;
	size_t size = 0;
	uint32_t key = 0;

	/* A work request's length has 32 bits. */
	bool holds(size_t offset, size_t len) const
	{
		return rdmaxx::fits(offset, len, size) && len <= UINT32_MAX;
	}

	/* For a range that it holds. */
	ibv_sge segment(size_t offset, size_t len) const
	{
		return { address + offset, static_cast<uint32_t>(len), key };
	}

	/* For one that it does not: says why, and returns RPMA_E_INVAL. */
	[[gnu::cold]] int refuse(size_t offset, size_t len) const;
};

} // namespace rpma

struct rpma_mr_remote : rpma::Extent {
	uint8_t usage = 0;

	int flush_usage() const
	{
		return usage & rpma::flush_usages;
	}
};

struct rpma_mr_local : rpma::Extent {
	uint8_t usage = 0;
	rpma::Owned<ibv_mr> mr{};

	int open(const rpma_peer &peer, void *memory, size_t length);

	int close()
	{
		return rpma::try_release(mr);
	}

	void *pointer() const
	{
		return mr->addr;
	}
};
