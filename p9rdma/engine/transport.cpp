// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/* A mount's life, and who goes next when there is a credit. */
#include "transport.hpp"

namespace p9rdma
{
namespace
{

constexpr u32 outage_log_interval_ms = 30000;

void count_or_fail(Transport &trans, Error error)
{
	if (is_shortage(error))
		p9rdma_count_error(trans.mount, error);
	else
		fail_on(trans, error);
}

bool is_busy(const Transport &trans)
{
	return trans.connection->requests() || !trans.waiters.empty() ||
	       trans.fids.has_clunk();
}

/* Not a server that breaks the protocol, which would do so again. */
bool may_pass(Error cause)
{
	switch (cause) {
	case Error::bad_terms:
	case Error::bug:
	case Error::reply_errno:
	case Error::reply_size:
	case Error::reply_too_large:
	case Error::reply_type:
	case Error::truncated:
	case Error::unknown_tag:
		return false;
	default:
		return true;
	}
}

bool can_reconnect(const Transport &trans)
{
	return trans.records.session.can_resume() &&
	       p9rdma_reconnect_timeout_ms();
}

void set_phase(Transport &trans, MountPhase phase)
{
	const auto is_out = [](MountPhase it) {
		return s64{ it == MountPhase::reconnecting };
	};

	p9rdma_count(trans.mount, p9rdma_stat_reconnecting,
		     is_out(phase) - is_out(trans.phase));
	trans.phase = phase;
}

void watch_outage(Transport &trans, bool forced)
{
	Outage &outage = trans.outage;
	const u64 lasted_ms = rdmaxx_now_ms() - outage.since_ms;

	if (forced || lasted_ms >= p9rdma_reconnect_timeout_ms())
		return end_mount(trans,
				 forced ? Error::forced : Error::gave_up);
	if (lasted_ms - outage.logged_ms >= outage_log_interval_ms) {
		outage.logged_ms = lasted_ms;
		p9rdma_log_outage(trans.mount);
	}
	if (trans.connection->is_up())
		fail_on(trans, trans.connection->check_link());
}

/*
 * Does the work of an interrupt that has not come. A mount that cannot resume is
 * better off at this pace than without its connection.
 */
void watch_interrupts(Transport &trans)
{
	poll(trans);

	const rdmaxx_interrupt found = trans.connection->check_interrupt();

	if (found == RDMAXX_INTERRUPT_LATE)
		start_ticking(trans);
	else if (found == RDMAXX_INTERRUPTS_STOPPED && can_reconnect(trans))
		end_connection(trans, Error::link_failed,
			       RDMAXX_STATUS_NO_INTERRUPTS);
	else if (found >= RDMAXX_INTERRUPT_LOST)
		poll(trans);
}

/* Returns whether to go on ticking. An idle mount must not miss a grace period. */
bool watch_link(Transport &trans, bool forced)
{
	Records &records = trans.records;

	if (forced && is_busy(trans)) {
		end_mount(trans, Error::forced);
		return false;
	}
	if (!is_busy(trans) && records.locks.empty() &&
	    !records.unsynced.has_data()) {
		trans.connection->note_idle();
		return false;
	}
	if (records.unsynced.take_turn_to_sync())
		p9rdma_schedule_sync(trans.mount);
	fail_on(trans, trans.connection->check_link());
	return true;
}

bool has_ticket_for(const Transport &trans, const Waiter &waiter)
{
	return !waiter.ticket || trans.records.session.has_ticket();
}

} // namespace

[[RDMAXX_COLD, gnu::noinline]] void end_mount(Transport &trans, Error cause,
					      u32 status)
{
	Connection &connection = *trans.connection;
	const bool was_mounted = trans.phase != MountPhase::mounting;
	const bool was_up = connection.is_up();

	if (trans.phase == MountPhase::ended)
		return;
	if (cause != Error::closed) {
		p9rdma_log_failure(trans.mount, cause, status, was_mounted);
		p9rdma_count_error(trans.mount, cause);
		p9rdma_count(trans.mount,
			     was_mounted ? p9rdma_stat_connections_lost :
					   p9rdma_stat_mounts_failed,
			     1);
	}
	set_phase(trans, MountPhase::ended);
	connection.fail(cause);
	connection.arrange_goodbye(was_up && !may_be_cut_off(cause));
	while (Waiter *waiter = trans.waiters.pop_front())
		p9rdma_wake(waiter->call);
	if (was_mounted)
		p9rdma_refuse_requests(trans.mount);
	if (was_up && !trans.is_connecting)
		p9rdma_schedule_teardown(trans.mount);
}

[[RDMAXX_COLD, gnu::noinline]] void end_connection(Transport &trans,
						   Error cause, u32 status)
{
	Connection &connection = *trans.connection;

	if (connection.endpoint.cause() != Error::none)
		return;
	if (!can_reconnect(trans) || !may_pass(cause))
		return end_mount(trans, cause, status);
	connection.fail(cause);
	p9rdma_count_error(trans.mount, cause);
	p9rdma_note_outage(trans.mount, cause, status,
			   trans.phase == MountPhase::open);
	if (trans.phase == MountPhase::open) {
		trans.outage.begin(rdmaxx_now_ms());
		set_phase(trans, MountPhase::reconnecting);
		start_ticking(trans);
	}
	trans.fids.note_connection_lost();
	if (!trans.is_connecting)
		p9rdma_schedule_teardown(trans.mount);
}

Error resume(Transport &trans)
{
	if (!trans.connection->is_up())
		return Error::link_failed;
	set_phase(trans, MountPhase::open);
	trans.outage.ended_ms = rdmaxx_now_ms();
	p9rdma_count(trans.mount, p9rdma_stat_reconnects, 1);
	p9rdma_note_resumed(trans.mount);
	admit_waiting(trans);
	return Error::none;
}

bool admit(Transport &trans, Waiter &waiter)
{
	if (!has_ticket_for(trans, waiter))
		return false;

	Result<Slot *> slot = trans.connection->admit();

	count_or_fail(trans, slot.error());
	waiter.slot = slot.value();
	if (!waiter.slot)
		return false;
	waiter.connection = trans.connection.get();
	waiter.connection->callers++;
	if (waiter.ticket)
		*waiter.ticket = trans.records.session.take_ticket();
	return true;
}

[[gnu::noinline]] void admit_those_waiting(Transport &trans)
{
	Connection &connection = *trans.connection;

	count_or_fail(trans, connection.send_flushes());
	if (trans.phase != MountPhase::open)
		return;
	trans.fids.review();
	while (trans.fids.has_clunk()) {
		Result<Slot *> result = connection.admit();
		Slot *slot = result.value();

		count_or_fail(trans, result.error());
		if (!slot)
			return;
		fail_on(trans, trans.fids.write_clunk(*slot));
		fail_on(trans, connection.send_request(*slot));
	}
	while (!trans.waiters.empty() && admit(trans, *trans.waiters.front()))
		p9rdma_wake(trans.waiters.pop_front()->call);
}

[[gnu::flatten, gnu::noinline]] void poll(Transport &trans)
{
	u32 status = 0;
	const Error error = trans.connection->poll(status);

	if (error != Error::none)
		end_connection(trans, error, status);
	if (trans.connection->is_up())
		admit_waiting(trans);
}

} // namespace p9rdma

using namespace p9rdma;

p9_trans_rdma *p9rdma_create(const p9rdma_objects *objects,
			     const p9rdma_options *options)
{
	Box<Transport> trans = make_box<Transport>(objects, options).value();

	if (!trans || trans->records.init() != Error::none)
		return nullptr;
	trans->connection =
		make_box<Connection>(trans->mount, trans->cm).value();
	trans->records.session.choose_id();
	return trans->connection ? trans.leak() : nullptr;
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
	watch_interrupts(*trans);
	if (trans->phase == MountPhase::reconnecting)
		watch_outage(*trans, forced);
	else if (trans->phase != MountPhase::open ||
		 !watch_link(*trans, forced))
		return;
	if (trans->phase != MountPhase::ended)
		start_ticking(*trans);
}

bool p9rdma_unmount(p9_trans_rdma *trans)
{
	const Lock lock(*trans);

	end_mount(*trans, Error::closed);
	return trans->connection->endpoint.was_accepted();
}

/*
 * Nobody else touches the device once the state is flushing. So its slow calls
 * are made without the lock, which event handlers and memory reclaim need.
 */
void p9rdma_tear_down(p9_trans_rdma *trans)
{
	Connection *connection;

	{
		const Lock lock(*trans);

		connection = trans->connection.get();
		if (connection->endpoint.state() != State::flushing)
			return;
	}
	connection->stop();
	{
		const Lock lock(*trans);

		connection->endpoint.step(Event::stopped);
		connection->unmap();
	}
	connection->release();

	const Lock lock(*trans);

	connection->endpoint.step(Event::released);
	if (trans->phase == MountPhase::reconnecting)
		p9rdma_schedule_reconnect(trans->mount,
					  trans->outage.next_delay_ms());
}

void p9rdma_depth(p9_trans_rdma *trans, rdmaxx_depth *depth)
{
	const Lock lock(*trans);
	const u64 now_us = rdmaxx_now_us();

	for (const Waiter *at = trans->waiters.front(); at; at = at->next)
		rdmaxx_depth_add(depth, RDMAXX_QUEUE, at->since_us, now_us);
	trans->connection->find_depth(*depth, now_us);
}

void p9rdma_destroy(p9_trans_rdma *trans)
{
	destroy(trans);
}
