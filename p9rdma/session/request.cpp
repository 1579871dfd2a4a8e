// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/* A request's states. None waits: whatever lets it go on wakes it. */
#include "request.hpp"

#include "prerequisite.hpp"
#include "replies.hpp"

namespace p9rdma
{
namespace
{

/* Each fault takes a few. A request that kills its server must not do so for ever. */
constexpr u8 most_sendings = 64;
constexpr u32 pause_ms = 100;

} // namespace

void Request::submit(void (*on_done)(void *context), void *context)
{
	on_done_ = on_done;
	context_ = context;
	run = [](Task &task, Lock &lock) {
		Request &request = static_cast<Request &>(task);

		request.advance(lock);
		if (request.is_done())
			request.on_done_(request.context_);
	};
	session_.run_queue.wake(*this);
}

void Request::cancel()
{
	const bool must_wake = !is_cancelled_ && !is_done() &&
			       state_ != RequestState::starting;

	is_cancelled_ = true;
	if (must_wake)
		session_.run_queue.wake(*this);
}

void Request::leave_pages_behind()
{
	if (state_ == RequestState::flushing &&
	    buffers().placement.region.is_mapped() &&
	    buffers().placement.keep_pages(true))
		session_.run_queue.wake(*this);
}

[[gnu::flatten, gnu::noinline]] void Request::advance(Lock &lock)
{
	is_running = true;
	do
		is_woken = false;
	while (step(lock) || is_woken);
	is_running = false;
}

/* Returns whether there may be another to take at once. */
bool Request::step(Lock &lock)
{
	switch (state_) {
	case RequestState::starting:
		enqueue();
		if (state_ != RequestState::queued)
			return false;
		[[fallthrough]];
	case RequestState::queued:
		return leave_queue(lock);
	case RequestState::sent:
	case RequestState::flushing:
		if (is_cancelled_ ? !may_leave() : !is_over())
			return false;
		conclude(lock);
		return !is_done();
	case RequestState::paused:
		return end_pause();
	case RequestState::preparing:
		return end_preparing();
	case RequestState::done:
		break;
	}
	return false;
}

void Request::enqueue()
{
	RecoveryState &recovery = session_.recovery;

	if (session_.phase == MountPhase::ended)
		return finish(Error::link_failed);
	if (summary.type == tclunk)
		recovery.forget(summary.fid);
	if (is_cancelled_)
		return finish(Error::interrupted);

	const bool needs_slot = recovery.state.can_resume() && !slot_.number &&
				origin == Origin::user &&
				!summary.has(p9::idempotent);

	state_ = RequestState::queued;
	waiter_.task = this;
	waiter_.slot = needs_slot ? &slot_ : nullptr;
	waiter_.since_us = 0;
	start_ticking(session_);

	const bool is_next = origin == Origin::reclaim ||
			     (session_.phase == MountPhase::open &&
			      session_.waiters.empty());

	if (!is_next || !admit(session_, waiter_))
		stall();
}

[[gnu::noinline]] void Request::stall()
{
	if (origin == Origin::reclaim)
		return finish(Error::link_failed);
	p9rdma_count(session_.mount, p9rdma_stat_stalls, 1);
	waiter_.since_us = rdmaxx_now_us();
	/* Those behind may be waiting for the slot that this one has, or serves. */
	if (slot_.number || origin == Origin::own)
		session_.waiters.push_front(&waiter_);
	else
		session_.waiters.push_back(&waiter_);
	admit_waiting(session_);
}

bool Request::leave_queue(Lock &lock)
{
	const bool has_ended = session_.phase == MountPhase::ended;

	if (is_cancelled_ || has_ended) [[unlikely]] {
		session_.waiters.remove(&waiter_);
		finish(has_ended ? Error::link_failed : Error::interrupted);
		return false;
	}
	if (!waiter_.buffers)
		return false;
	p9rdma_time(session_.mount, RDMAXX_QUEUE,
		    waiter_.since_us ? rdmaxx_now_us() - waiter_.since_us : 0);
	if ((summary.type == tattach || summary.type == tsyncfs ||
	     summary.type == tnotify ||
	     !session_.recovery.lost_locks.empty()) &&
	    is_held_back()) [[unlikely]]
		return true;
	send(lock);
	return true;
}

/* By what the server has lost. If so, its state has changed. */
[[RDMAXX_COLD, gnu::noinline]] bool Request::is_held_back()
{
	const RecoveryState &recovery = session_.recovery;

	/* Neither names a fid by which the server could know its export. */
	if (summary.type == tattach || summary.type == tsyncfs) {
		const u32 fid = recovery.fid_to_precede_attach();

		if (fid != no_fid)
			prepare(fid);
		return fid != no_fid;
	}
	if (summary.type == tnotify) {
		/*
		 * Its submitter must learn that events may have been lost. And it
		 * must not keep the only buffers, which writeback counts on.
		 */
		const Error failure =
			connections_lost == session_.connections_lost ?
				connection().reserve() :
				Error::link_failed;

		if (failure == Error::post)
			end_connection(session_, failure);
		if (failure != Error::none)
			finish(failure);
		return failure != Error::none;
	}
	if (origin != Origin::user)
		return false;
	if (recovery.needs_lost_lock(summary) ||
	    recovery.lost_locks.has(changed_files[0]) ||
	    recovery.lost_locks.has(changed_files[1])) {
		finish(Error::lock_lost);
		return true;
	}
	if (!checked_names_.lacks_any(summary.type, recovery.state.instance()))
		return false;
	prepare(no_fid);
	return true;
}

void Request::send(Lock &lock)
{
	Exchange &exchange = buffers().exchange;

	if (const Error failure = write_message(lock); failure != Error::none)
		return finish(failure);
	state_ = RequestState::sent;
	if (!connection().is_up()) [[unlikely]]
		return;
	if (slot_.number || folding) {
		p9::Encoder out(buffers().outgoing);

		out.skip(exchange.length);
		if (slot_.number)
			out.put(session_.recovery.state.sequence_for(slot_));
		if (out.overflowed())
			return finish(Error::call_too_large);
		if (folding)
			write_folded(out);
		exchange.trailer_length = out.length() - exchange.length;
		exchange.length = out.length();
	}
	if (slot_.number) {
		sent_ = session_.recovery.now(slot_);
		earlier_count_ = max(earlier_count_, exchange.request.count);
	}
	outcome = Outcome::unknown;
	lock.expect_completion();
	fail_on(session_, connection().send_request(buffers()));
}

/* A failed connection may use the pages until it has been stopped. */
bool Request::is_over() const
{
	return !buffers().placement.region.is_mapped() &&
	       (buffers().is_settled() || !connection().is_up());
}

void Request::flush()
{
	state_ = RequestState::flushing;
	connection().request_flush(buffers());
	admit_waiting(session_);
}

/*
 * Whether one that is cancelled can do no more harm. Pages are never taken from
 * behind a key: a late RDMA Write would then end the connection.
 */
[[RDMAXX_COLD, gnu::noinline]] bool Request::may_leave()
{
	Placement &placement = buffers().placement;

	if (state_ == RequestState::sent && !is_over())
		flush();
	if (summary.on_kill != p9::OnKill::abandon && connection().is_up() &&
	    (!is_over() || buffers().exchange.flushing()))
		return false;
	return !placement.region.is_mapped() || placement.keep_pages(caller);
}

void Request::conclude(Lock &lock)
{
	if (buffers().exchange.reply.type && is_over()) [[likely]]
		return take_reply(lock);
	if (session_.phase == MountPhase::ended || origin == Origin::reclaim)
		return finish(Error::link_failed);
	if (!is_cancelled_)
		return resend();
	p9rdma_count(session_.mount, p9rdma_stat_requests_abandoned, 1);
	finish(Error::interrupted);
}

void Request::take_reply(Lock &lock)
{
	const Reply &reply = buffers().exchange.reply;
	const bool resumes = buffers().exchange.request.resumes;
	RecoveryState &recovery = session_.recovery;
	Error failure = Error::none;

	if (resumes && (reply.type == rmissing || reply.type == rlater))
		[[unlikely]]
		return take_detour(reply);
	if (folding && reply.type == rlerror && restores_clone(reply))
		return;
	if (!reply.prefetched.empty())
		read_prefetched(reply.prefetched);
	outcome = Outcome::replied;
	if (resumes && reply.type != rlerror &&
	    (slot_.number || summary.type == tversion)) {
		/* A server that has gone granted it, too late for a reclaim. */
		if (summary.type == tlock &&
		    sent_.instance != recovery.state.instance())
			return resend();
		failure = note_reply(recovery, summary, message, reply, sent_);
	}
	finish(failure == Error::none ? read_reply(lock) : failure);
}

/* The server has not done it. */
[[RDMAXX_COLD, gnu::noinline]] void Request::take_detour(const Reply &reply)
{
	outcome = Outcome::unsent;
	if (reply.type == rlater) {
		/* Or a crowd of lockers would keep the rest from all slots. */
		session_.recovery.state.put_slot(slot_);
		return pause();
	}
	if (summary.type != tclunk)
		return prepare(reply.count);
	outcome = Outcome::replied;
	finish(sets_xattr ?
		       Error::stale :
		       write_reply_header(reply_to(tclunk), sizeof(Header)));
}

/*
 * A server that has lost nothing fails a request whose clone it was not told of, and
 * keeps that reply. To restore the fid beforehand could undo a Tlcreate that is done.
 */
[[gnu::noinline]] bool Request::restores_clone(const Reply &reply)
{
	ConstBytes bytes = reply.head;

	if (p9::decode_message<p9::Rlerror>(bytes).value().error !=
		    RDMAXX_EBADF ||
	    summary.type == tclunk)
		return false;

	const u32 fid = folding->take_clone_to_restore();

	if (fid == no_fid)
		return false;
	outcome = Outcome::unsent;
	session_.recovery.state.put_slot(slot_);
	prepare(fid);
	return true;
}

[[RDMAXX_COLD, gnu::noinline]] void Request::pause()
{
	release_buffers();
	admit_waiting(session_);
	state_ = RequestState::paused;
	sendings_ = 0;
	waiter_.is_paused = true;
	session_.paused.push_back(&waiter_);
	p9rdma_schedule_pause_over(session_.mount, pause_ms);
}

[[RDMAXX_COLD, gnu::noinline]] bool Request::end_pause()
{
	if (waiter_.is_paused && !is_cancelled_ &&
	    session_.phase != MountPhase::ended)
		return false;
	if (take(waiter_.is_paused))
		session_.paused.remove(&waiter_);
	state_ = RequestState::starting;
	return true;
}

/*
 * Restores @missing_fid or, if there is none, checks the next name. A shortage of
 * memory must not fail the request, which may be a write.
 */
[[RDMAXX_COLD, gnu::noinline]] void Request::prepare(u32 missing_fid)
{
	Box<Prerequisite> made =
		make_box<Prerequisite>(&session_, this).value();

	if (!made)
		return pause();

	const Error failure = missing_fid == no_fid ?
				      made->check_name(checked_names_.count++) :
				      made->restore(missing_fid);

	if (failure != Error::none)
		return finish(failure);
	release_buffers();
	state_ = RequestState::preparing;
	prerequisite_ = made.leak();
	prerequisite_->request.submit(
		[](void *context) {
			Request &waiting = *static_cast<Request *>(context);

			waiting.session_.run_queue.wake(waiting);
		},
		this);
	admit_waiting(session_);
}

[[RDMAXX_COLD, gnu::noinline]] bool Request::end_preparing()
{
	if (is_cancelled_)
		prerequisite_->request.cancel();
	if (!prerequisite_->request.is_done())
		return false;

	const Box<Prerequisite> ended(take(prerequisite_));
	const Error failure = ended->conclude();

	if (failure == Error::none)
		resend();
	else
		finish(failure);
	return true;
}

[[RDMAXX_COLD, gnu::noinline]] void Request::resend()
{
	if (++sendings_ >= most_sendings)
		return finish(Error::never_answered);
	release_buffers();
	admit_waiting(session_);
	state_ = RequestState::starting;
}

[[gnu::flatten, gnu::noinline]] void Request::finish(Error cause)
{
	release_buffers();
	session_.recovery.state.put_slot(slot_);
	if (summary.type == tremove)
		session_.recovery.forget(summary.fid);
	error = cause;
	state_ = RequestState::done;
	admit_waiting(session_);
}

void Request::release_buffers()
{
	RequestBuffers *used = take(waiter_.buffers);
	Connection *from = waiter_.connection;

	if (!used)
		return;
	used->exchange.owner = nullptr;
	if (is_cancelled_)
		used->exchange.heir = heir;
	fail_on(session_, from->advance(*used));
	if (!--from->owners && from != session_.connection.get())
		destroy(from);
}

} // namespace p9rdma
