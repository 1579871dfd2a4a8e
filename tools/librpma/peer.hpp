/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/* A peer: a protection domain, and what its connections share. */
#pragma once

#include "own_memory.hpp"

namespace rpma
{

struct DeviceLimits {
	bool on_demand_paging = false;
	bool native_flush = false;
	int max_qp_wr = 0;
	int max_srq_wr = 0;
	int max_cqe = 0;
};

/* A flush is a Read of so many bytes, which nobody looks at. */
inline constexpr size_t flush_size = 8;

} // namespace rpma

struct rpma_peer {
	rpma::DeviceLimits device{};
	rpma::Owned<ibv_pd> pd{};
	/* And requests for them. */
	std::atomic<size_t> connections = 0;
	/* Owned. For the bytes of flushes; made late, as most programs never flush. */
	std::atomic<rpma::OwnMemory *> sink = nullptr;

	/* Any thread. Afterwards, @sink is set. */
	int make_sink();
	int close();

	bool is_iwarp() const
	{
		return pd->context->device->transport_type ==
		       IBV_TRANSPORT_IWARP;
	}
};
