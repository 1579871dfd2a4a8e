// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/*
 * Calls that nfsd does not answer. Only a disconnect gives the client its credit
 * back (RFC 8166 4.5.4), or makes an NFSv4 client send the call again.
 */
#include "connection.hpp"

using namespace svcrdma;

namespace
{

/*
 * nfsd drops a call that is sent again for as long as it works on the first. So
 * a connection must be this old to be closed, or its client would never stop
 * reconnecting.
 */
constexpr u32 least_age_ms = 20000;

} // namespace

void svcrdma_drop(svcxprt_rdma *rdma, svcrdma_call *call)
{
	call->flat.reset();
	svcrdma_count(rdma->xprt, svcrdma_stat_calls_dropped, 1);
	__atomic_store_n(&call->credit->dropped, true, __ATOMIC_SEQ_CST);
	__atomic_store_n(&rdma->has_dropped, true, __ATOMIC_SEQ_CST);
	svcrdma_wake(rdma->xprt);
}

Error svcrdma::take_back_dropped(Connection &connection)
{
	Queues &queues = *connection.queues;

	__atomic_store_n(&connection.has_dropped, false, __ATOMIC_SEQ_CST);
	for (Credit &credit : connection.credits.span()) {
		if (!__atomic_exchange_n(&credit.dropped, false,
					 __ATOMIC_SEQ_CST))
			continue;
		queues.take_back(*credit.call);
		CHECK(queues.receiver.release(*credit.call));
	}
	write_once(queues.owes_reply, true);
	/* A tick that is found to be pending must see that. */
	__atomic_thread_fence(__ATOMIC_SEQ_CST);
	svcrdma_tick_later(connection.xprt);
	return Error::none;
}

Result<bool> svcrdma::check_dropped(const Connection &connection, u32 now_ms)
{
	if (!read_once(connection.queues->owes_reply))
		return false;
	if (now_ms - connection.accepted_ms >= least_age_ms)
		return Error::dropped;
	return true;
}
