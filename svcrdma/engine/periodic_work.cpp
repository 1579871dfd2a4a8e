// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/* What a connection does between calls: frees spares, and times transfers out. */
#include "connection.hpp"

using namespace svcrdma;

namespace
{

/* The transfer timeout is divided by this while others wait for max_held_kb. */
constexpr u32 exhausted_divisor = 4;

Result<bool> tick(Connection &connection, u32 now_ms)
{
	Queues &queues = *connection.queues;
	const bool is_exhausted = connection.server->held_limit.is_exhausted();
	Works done;
	Sender::Stall stall{};
	const bool sending = TRY(queues.sender.tick(
		{ .now_ms = now_ms,
		  .timeout_ms = svcrdma_stall_timeout_ms() /
				(is_exhausted ? exhausted_divisor : 1),
		  .always_armed = queues.held_charge.is_contended() },
		done, stall));

	connection.timing.note_stall(stall.works, stall.ms);
	queues.finish(done);

	const bool charged = queues.held_charge.trim();

	queues.pools.trim(is_exhausted);
	return TRY(check_dropped(connection, now_ms)) || sending || charged ||
	       queues.pools.has_spares();
}

} // namespace

void svcrdma_tick(svcxprt_rdma *rdma, u32 now_ms)
{
	if (!rdma->queues)
		return;

	Result<bool> again = tick(*rdma, now_ms);

	if (!close_on(*rdma, again.error()) && again.value())
		svcrdma_tick_later(rdma->xprt);
}

u64 svcrdma_shrink(svcxprt_rdma *rdma)
{
	return rdma->queues ? rdma->queues->pools.trim(true) : 0;
}
