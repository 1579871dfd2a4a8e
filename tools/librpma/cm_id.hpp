/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/* An identifier in the connection manager, with an event channel to itself. */
#pragma once

#include "resource.hpp"

namespace rpma
{

/* Call one of bind(), resolve() and adopt(), once. */
struct CmId {
	rdmaxx::Handle<rdma_event_channel, rdma_destroy_event_channel> channel{};
	Owned<rdma_cm_id> id{};

	/* @port may be NULL. */
	int bind(const char *addr, const char *port);
	/* Waits until it knows which device reaches @addr. */
	int resolve(const char *addr, const char *port, int timeout_ms);
	/* Moves a request off its listener's channel, which may close first. */
	int adopt(Owned<rdma_cm_id> request);

	/* After resolve(). Waits. */
	int find_route(int timeout_ms) const;
	/* Waits, unless the program has made the channel non-blocking. */
	int next_event(Owned<rdma_cm_event> &event) const;

	int fd() const
	{
		return channel->fd;
	}
};

} // namespace rpma
