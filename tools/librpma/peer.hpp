/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/* A peer: a protection domain, and what its connections share. */
#pragma once

#include "region.hpp"

namespace rpma
{

struct DeviceFacts {
	bool on_demand_paging = false;
	bool native_flush = false;
	int max_qp_wr = 0;
	int max_srq_wr = 0;
	int max_cqe = 0;
};

/* A flush is a Read. Its bytes land here, and nobody looks at them. */
struct FlushSink {
	static constexpr size_t size = 8;

	static void unmap(char *page);

	/* Not from the heap: a child of fork() may lack a registered page. */
	rdmaxx::Handle<char, unmap> page{};
	rpma_mr_local region{};
};

} // namespace rpma

struct rpma_peer {
	rpma::DeviceFacts device{};
	rpma::Owned<ibv_pd> pd{};
	/* And requests for them. */
	std::atomic<size_t> connections = 0;
	/* Owned. Made for the first flush, as most programs never flush. */
	std::atomic<rpma::FlushSink *> sink = nullptr;

	/* Any thread. Afterwards, @sink is set. */
	int make_sink();
	int close();

	bool is_iwarp() const
	{
		return pd->context->device->transport_type ==
		       IBV_TRANSPORT_IWARP;
	}
};
