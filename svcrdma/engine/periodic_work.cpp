// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/* What a connection does between calls: gives things back, and notices stalls. */
#include "connection.hpp"

using namespace svcrdma;

namespace
{

/* A client that stalls while others wait for the cap gets this much less time. */
constexpr u32 impatience = 4;

Result<bool> tick(Connection &connection, u32 now_ms)
{
	Link &link = *connection.link;
	const bool is_short = connection.budget->is_short();
	Works done;
	const bool sending = TRY(
		link.sender.tick({ .now_ms = now_ms,
				   .patience_ms = svcrdma_stall_timeout_ms() /
						  (is_short ? impatience : 1),
				   .hurry = link.allowance.is_wanted() },
				 done));

	link.finish(done);

	const bool borrowing = link.allowance.trim();

	link.supplies.trim(is_short);
	return TRY(check_dropped(connection, now_ms)) || sending || borrowing ||
	       link.supplies.has_spares();
}

} // namespace

void svcrdma_tick(svcxprt_rdma *rdma, u32 now_ms)
{
	if (!rdma->link)
		return;

	Result<bool> again = tick(*rdma, now_ms);

	if (!close_on(*rdma, again.error()) && again.value())
		svcrdma_tick_later(rdma->xprt);
}

u64 svcrdma_shrink(svcxprt_rdma *rdma)
{
	return rdma->link ? rdma->link->supplies.trim(true) : 0;
}
