// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/* A mount's life, and who goes next when there is a credit. */
#include "session.hpp"

#include <rdmaxx/lock.hpp>

#include "lock.hpp"

namespace p9rdma
{
namespace
{

constexpr u32 outage_log_interval_ms = 30000;

void count_or_fail(Session &session, Error error)
{
	if (is_shortage(error))
		p9rdma_count_error(session.mount, error);
	else
		fail_on(session, error);
}

bool is_busy(const Session &session, u32 ignored = 0)
{
	return session.connection->requests() > ignored ||
	       !session.waiters.empty() || !session.paused.empty();
}

void wake_observer(Session &session)
{
	if (session.observer)
		session.run_queue.wake(*session.observer);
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

bool can_reconnect(const Session &session)
{
	return session.recovery.state.can_resume() &&
	       p9rdma_reconnect_timeout_ms();
}

void set_phase(Session &session, MountPhase phase)
{
	const auto is_out = [](MountPhase it) {
		return s64{ it == MountPhase::reconnecting };
	};

	p9rdma_count(session.mount, p9rdma_stat_reconnecting,
		     is_out(phase) - is_out(session.phase));
	session.phase = phase;
	wake_observer(session);
}

void watch_outage(Session &session, bool forced)
{
	Outage &outage = session.outage;
	const u64 lasted_ms = rdmaxx_now_ms() - outage.since_ms;

	if (forced || lasted_ms >= p9rdma_reconnect_timeout_ms())
		return end_mount(session,
				 forced ? Error::forced : Error::gave_up);
	if (lasted_ms - outage.logged_ms >= outage_log_interval_ms) {
		outage.logged_ms = lasted_ms;
		p9rdma_log_outage(session.mount);
	}
	if (session.connection->is_up())
		fail_on(session, session.connection->check_link());
}

/*
 * Does the work of an interrupt that has not come. A mount that cannot resume is
 * better off at this pace than without its connection.
 */
void watch_interrupts(Session &session)
{
	poll(session);

	const rdmaxx_interrupt found = session.connection->check_interrupt();

	if (found == RDMAXX_INTERRUPT_LATE)
		start_ticking(session);
	else if (found == RDMAXX_INTERRUPTS_STOPPED && can_reconnect(session))
		end_connection(session, Error::link_failed,
			       RDMAXX_STATUS_NO_INTERRUPTS);
	else if (found >= RDMAXX_INTERRUPT_LOST)
		poll(session);
}

/* Returns whether to go on ticking. An idle mount must not miss a grace period. */
bool watch_link(Session &session, bool forced)
{
	RecoveryState &recovery = session.recovery;

	if (forced && is_busy(session, session.is_only_listening)) {
		end_mount(session, Error::forced);
		return false;
	}
	if (!is_busy(session) && recovery.locks.empty() &&
	    !recovery.unsynced.has_data()) {
		session.connection->note_idle();
		return false;
	}
	if (recovery.unsynced.take_turn_to_sync())
		start_syncfs(session);
	fail_on(session, session.connection->check_link());
	return true;
}

bool has_slot_for(const Session &session, const Waiter &waiter)
{
	return !waiter.slot || session.recovery.state.has_slot();
}

void end_pauses(Session &session)
{
	while (Waiter *waiter = session.paused.pop_front()) {
		waiter->is_paused = false;
		session.run_queue.wake(*waiter->task);
	}
}

} // namespace

[[RDMAXX_COLD, gnu::noinline]] void end_mount(Session &session, Error cause,
					      u32 status)
{
	Connection &connection = *session.connection;
	const bool was_mounted = session.phase != MountPhase::mounting;
	const bool was_up = connection.is_up();

	if (session.phase == MountPhase::ended)
		return;
	if (cause != Error::closed) {
		p9rdma_log_failure(session.mount, cause, status, was_mounted);
		p9rdma_count_error(session.mount, cause);
		p9rdma_count(session.mount,
			     was_mounted ? p9rdma_stat_connections_lost :
					   p9rdma_stat_mounts_failed,
			     1);
	}
	set_phase(session, MountPhase::ended);
	connection.fail(cause);
	connection.arrange_goodbye(was_up && !may_be_cut_off(cause));
	while (Waiter *waiter = session.waiters.pop_front())
		session.run_queue.wake(*waiter->task);
	end_pauses(session);
	if (was_mounted)
		p9rdma_refuse_requests(session.mount);
	if (was_up && !session.is_connecting)
		p9rdma_schedule_teardown(session.mount);
}

[[RDMAXX_COLD, gnu::noinline]] void end_connection(Session &session,
						   Error cause, u32 status)
{
	Connection &connection = *session.connection;

	if (connection.endpoint.cause() != Error::none)
		return;
	if (!can_reconnect(session) || !may_pass(cause))
		return end_mount(session, cause, status);
	connection.fail(cause);
	p9rdma_count_error(session.mount, cause);
	p9rdma_note_outage(session.mount, cause, status,
			   session.phase == MountPhase::open);
	if (session.phase == MountPhase::open) {
		session.outage.begin(rdmaxx_now_ms());
		set_phase(session, MountPhase::reconnecting);
		start_ticking(session);
	}
	session.connections_lost++;
	if (!session.is_connecting)
		p9rdma_schedule_teardown(session.mount);
}

Error resume(Session &session)
{
	if (!session.connection->is_up())
		return Error::link_failed;
	set_phase(session, MountPhase::open);
	session.outage.ended_ms = rdmaxx_now_ms();
	p9rdma_count(session.mount, p9rdma_stat_reconnects, 1);
	p9rdma_note_resumed(session.mount);
	admit_waiting(session);
	return Error::none;
}

bool admit(Session &session, Waiter &waiter)
{
	if (!has_slot_for(session, waiter))
		return false;

	Result<RequestBuffers *> buffers =
		session.connection->admit(*waiter.task);

	count_or_fail(session, buffers.error());
	waiter.buffers = buffers.value();
	if (!waiter.buffers)
		return false;
	waiter.connection = session.connection.get();
	waiter.connection->owners++;
	if (waiter.slot)
		*waiter.slot = session.recovery.state.take_slot();
	return true;
}

[[gnu::noinline]] void admit_those_waiting(Session &session)
{
	count_or_fail(session, session.connection->send_flushes());
	if (session.phase != MountPhase::open)
		return;
	while (!session.waiters.empty() &&
	       admit(session, *session.waiters.front()))
		session.run_queue.wake(*session.waiters.pop_front()->task);
}

[[gnu::flatten, gnu::noinline]] void poll(Session &session)
{
	u32 status = 0;
	const Error error = session.connection->poll(status);

	if (error != Error::none)
		end_connection(session, error, status);
	if (session.connection->is_up())
		admit_waiting(session);
}

} // namespace p9rdma

using namespace p9rdma;

p9_trans_rdma *p9rdma_create(const p9rdma_objects *objects,
			     const p9rdma_options *options)
{
	Box<Session> session = make_box<Session>(objects, options).value();

	if (!session || session->recovery.init() != Error::none)
		return nullptr;
	session->connection = make_box<Connection>(session->mount, session->cm,
						   &session->run_queue)
				      .value();
	session->recovery.state.choose_id();
	return session->connection ? session.leak() : nullptr;
}

void p9rdma_on_device_event(p9_trans_rdma *session, u32 status)
{
	const Lock lock(*session);

	poll_if_signalled(*session);
	if (status)
		end_connection(*session, Error::link_failed, status);
}

void p9rdma_on_tick(p9_trans_rdma *session, bool forced)
{
	const Lock lock(*session);

	session->ticking = false;
	session->ticks++;
	wake_observer(*session);
	watch_interrupts(*session);
	if (session->phase == MountPhase::reconnecting)
		watch_outage(*session, forced);
	else if (session->phase != MountPhase::open ||
		 !watch_link(*session, forced))
		return;
	if (session->phase != MountPhase::ended)
		start_ticking(*session);
}

void p9rdma_on_pause_over(p9_trans_rdma *session)
{
	const Lock lock(*session);

	end_pauses(*session);
	if (Task *sleeper = take(session->sleeper))
		session->run_queue.wake(*sleeper);
}

bool p9rdma_unmount(p9_trans_rdma *session)
{
	const Lock lock(*session);

	end_mount(*session, Error::closed);
	return session->connection->endpoint.was_accepted();
}

/*
 * Nobody else touches the device once the state is flushing. So its slow calls
 * are made without the lock, which event handlers and memory reclaim need.
 */
void p9rdma_tear_down(p9_trans_rdma *session)
{
	Connection *connection;

	{
		const Lock lock(*session);

		connection = session->connection.get();
		if (connection->endpoint.state() != State::flushing)
			return;
	}
	connection->stop();
	{
		const Lock lock(*session);

		connection->endpoint.step(Event::stopped);
		connection->unmap();
	}
	connection->release();

	const Lock lock(*session);

	connection->endpoint.step(Event::released);
	if (session->phase == MountPhase::reconnecting)
		p9rdma_schedule_reconnect(session->mount,
					  session->outage.next_delay_ms());
}

void p9rdma_depth(p9_trans_rdma *session, rdmaxx_depth *depth)
{
	const MutexGuard guard(session->req_lock);
	const u64 now_us = rdmaxx_now_us();

	for (const Waiter *at = session->waiters.front(); at; at = at->next)
		rdmaxx_depth_add(depth, RDMAXX_QUEUE, at->since_us, now_us);
	session->connection->find_depth(*depth, now_us);
}

void p9rdma_destroy(p9_trans_rdma *session)
{
	destroy(session);
}
