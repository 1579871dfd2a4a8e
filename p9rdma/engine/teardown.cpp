// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/* The one way that a connection ends, whatever began it. */
#include "transport.hpp"

namespace p9rdma
{
namespace
{

void wake_everyone(Transport &trans)
{
	while (Waiter *waiter = trans.waiters.pop_front())
		p9rdma_wake(waiter->call);
	for (const Box<Slot> &slot : trans.slots.all()) {
		if (slot->exchange.caller)
			p9rdma_wake(slot->exchange.caller);
	}
}

bool is_flushing(Transport &trans)
{
	const Lock lock(trans);

	return trans.state == State::flushing;
}

/* The callers whose pages were open to the server can now go too. */
void unmap_everything(Transport &trans)
{
	const Lock lock(trans);

	step(trans, Event::stopped);
	for (const Box<Slot> &slot : trans.slots.all()) {
		slot->placement.unmap();
		slot->message.unmap();
		slot->flush_message.unmap();
	}
	for (const Box<Receive> &receive : trans.receives.all())
		receive->buffer.unmap();
	wake_everyone(trans);
}

} // namespace

void fail_on(Transport &trans, Error cause, const char *detail)
{
	if (cause == Error::none || trans.cause != Error::none)
		return;

	const bool was_up = is_up(trans);

	trans.cause = cause;
	step(trans, Event::failed);
	if (cause != Error::closed) {
		p9rdma_log(trans.mount, "%s: %s%s%s",
			   was_up ? "connection lost" : "cannot mount",
			   describe(cause), detail ? ": " : "",
			   detail ? detail : "");
		count_error(trans, cause);
		p9rdma_count(trans.mount,
			     was_up ? p9rdma_stat_connections_lost :
				      p9rdma_stat_mounts_failed,
			     1);
	}
	/* Until it is up, the mounter is using the device, and cleans up. */
	if (!was_up)
		return p9rdma_complete(trans.cm_done);
	p9rdma_count(trans.mount, p9rdma_stat_connected, -1);
	p9rdma_count(trans.mount, p9rdma_stat_requests_in_flight,
		     -s64{ trans.credits.requests() });
	wake_everyone(trans);
	p9rdma_schedule_teardown(trans.mount);
}

} // namespace p9rdma

using namespace p9rdma;

void p9rdma_unmount(p9_trans_rdma *trans)
{
	const Lock lock(*trans);

	fail_on(*trans, Error::closed);
}

/*
 * Nobody else touches the device once the state is flushing. So its slow calls
 * are made without the lock, which event handlers and memory reclaim need.
 */
void p9rdma_tear_down(p9_trans_rdma *trans)
{
	if (!is_flushing(*trans))
		return;
	if (trans->qp)
		rdmaxx_qp_stop(trans->qp.get());
	unmap_everything(*trans);
	for (const Box<Slot> &slot : trans->slots.all())
		slot->placement.destroy_region();
	trans->qp.reset();
	trans->cm_id.reset();

	const Lock lock(*trans);

	step(*trans, Event::released);
}

void p9rdma_destroy(p9_trans_rdma *trans)
{
	p9rdma_count(trans->mount, p9rdma_stat_memory_bytes,
		     -trans->buffer_bytes);
	destroy(trans);
}
