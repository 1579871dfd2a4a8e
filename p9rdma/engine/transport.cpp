// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/* A mount's life, and who goes next when there is a credit. */
#include "transport.hpp"

namespace p9rdma
{
namespace
{

void count_or_fail(Transport &trans, Error error)
{
	if (is_shortage(error))
		p9rdma_count_error(trans.mount, error);
	else
		fail_on(trans, error);
}

bool is_busy(const Transport &trans)
{
	return trans.connection.is_up() &&
	       (trans.connection.requests() || !trans.waiters.empty() ||
		trans.fids.has_clunk());
}

} // namespace

[[gnu::cold, gnu::noinline]] void end_connection(Transport &trans, Error cause,
						 u32 status)
{
	const bool was_up = trans.connection.is_up();

	if (trans.connection.cause() != Error::none)
		return;
	trans.connection.fail(cause);
	if (cause != Error::closed) {
		p9rdma_log_failure(trans.mount, cause, status, was_up);
		p9rdma_count_error(trans.mount, cause);
		p9rdma_count(trans.mount,
			     was_up ? p9rdma_stat_connections_lost :
				      p9rdma_stat_mounts_failed,
			     1);
	}
	/* Until it is up, the mounter is using the device, and cleans up. */
	if (!was_up)
		return p9rdma_complete(trans.cm_done);
	while (Waiter *waiter = trans.waiters.pop_front())
		p9rdma_wake(waiter->call);
	p9rdma_schedule_teardown(trans.mount);
}

Slot *admit(Transport &trans)
{
	Result<Slot *> slot = trans.connection.admit();

	count_or_fail(trans, slot.error());
	return slot.value();
}

[[gnu::noinline]] void admit_those_waiting(Transport &trans)
{
	count_or_fail(trans, trans.connection.send_flushes());
	trans.fids.review();
	while (trans.fids.has_clunk() || !trans.waiters.empty()) {
		Slot *slot = admit(trans);

		if (!slot)
			return;
		if (trans.fids.has_clunk()) {
			fail_on(trans, trans.fids.write_clunk(*slot));
			fail_on(trans, trans.connection.send_request(*slot));
			continue;
		}

		Waiter *waiter = trans.waiters.pop_front();

		waiter->slot = slot;
		p9rdma_wake(waiter->call);
	}
}

[[gnu::flatten, gnu::noinline]] void poll(Transport &trans)
{
	u32 status = 0;
	const Error error = trans.connection.poll(status);

	if (error != Error::none)
		end_connection(trans, error, status);
	if (trans.connection.is_up())
		admit_waiting(trans);
}

} // namespace p9rdma

using namespace p9rdma;

p9_trans_rdma *p9rdma_create(const p9rdma_objects *objects,
			     const p9rdma_options *options)
{
	return make_box<Transport>(objects, options).value().leak();
}

void p9rdma_on_device_event(p9_trans_rdma *trans, u32 status)
{
	const Lock lock(*trans);

	poll_if_signalled(*trans);
	if (status)
		end_connection(*trans, Error::link_failed, status);
}

void p9rdma_on_tick(p9_trans_rdma *trans, bool forced)
{
	const Lock lock(*trans);

	trans->ticking = false;
	poll(*trans);
	if (!is_busy(*trans))
		return trans->connection.note_idle();
	fail_on(*trans,
		forced ? Error::forced : trans->connection.check_link());
	start_ticking(*trans);
}

void p9rdma_unmount(p9_trans_rdma *trans)
{
	const Lock lock(*trans);

	end_connection(*trans, Error::closed);
}

/*
 * Nobody else touches the device once the state is flushing. So its slow calls
 * are made without the lock, which event handlers and memory reclaim need.
 */
void p9rdma_tear_down(p9_trans_rdma *trans)
{
	Connection &connection = trans->connection;

	if (const Lock lock(*trans); connection.state() != State::flushing)
		return;
	connection.stop();
	{
		const Lock lock(*trans);

		connection.step(Event::stopped);
		connection.unmap();
	}
	connection.release();

	const Lock lock(*trans);

	connection.step(Event::released);
}

void p9rdma_destroy(p9_trans_rdma *trans)
{
	destroy(trans);
}
