// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
#include "lock_waiters.hpp"

#include "call.hpp"

namespace p9rdma
{

void LockWaiters::add(p9rdma_lock_waiter &waiter, u32 fid)
{
	waiter = { nullptr, fid, 0 };
	waiters_.push_back(&waiter);
}

/* A server that has restarted since knows nothing of the wish. */
void LockWaiters::watch(u32 connections_lost)
{
	if (connections_lost != session_.connections_lost)
		wake(no_fid);
	listen();
}

void LockWaiters::remove(p9rdma_lock_waiter &waiter)
{
	waiters_.remove(&waiter);
	if (waiters_.empty() && notify_)
		notify_->request.cancel();
}

void LockWaiters::listen()
{
	if (notify_ || waiters_.empty())
		return;
	notify_ = make_box<Notify>(&session_).value();
	if (!notify_)
		return wake(no_fid, to_errno(Error::no_memory));

	Request &request = notify_->request;

	(void)request.compose(notify_->room, p9::Tnotify{});
	/* If it were abandoned, its reply could take a later waiter's event with it. */
	request.summary.on_kill = p9::OnKill::flush;
	request.reply_room = notify_->room;
	request.connections_lost = session_.connections_lost;
	request.submit(on_notified, this);
}

void LockWaiters::wake(u32 fid, int error)
{
	for (p9rdma_lock_waiter *at = waiters_.front(), *next; at; at = next) {
		next = at->next;
		if (fid != no_fid && at->fid != fid)
			continue;
		waiters_.remove(at);
		at->error = error;
		p9rdma_wake_lock_waiter(at);
	}
}

void LockWaiters::on_notified(void *context)
{
	LockWaiters &self = *static_cast<LockWaiters *>(context);
	const Box<Notify> notify = move(self.notify_);
	const Request &request = notify->request;
	Result<p9::Rnotify> reply = request.reply<p9::Rnotify>();

	if (is_shortage(request.error))
		return self.wake(no_fid, to_errno(Error::no_memory));
	/* Events may have been lost with it. */
	if (request.error != Error::none ||
	    request.connections_lost != self.session_.connections_lost)
		return self.wake(no_fid);
	if (reply.error() != Error::none)
		return self.wake(no_fid,
				 to_errno(counted(self.session_,
						  Error::impossible_reply)));
	for (p9::Decoder in(reply.value().events.bytes); !in.rest().empty();) {
		const auto event = in.next<p9::Event>();

		if (event.kind == p9::Event::lock_may_be_free)
			self.wake(event.fid);
	}
	self.listen();
}

} // namespace p9rdma
