// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
#include "notifier.hpp"

#include "call.hpp"

namespace p9rdma
{
namespace
{

using p9::Tnotify;

/* Then it gives the lease up, so that it costs nothing and holds nobody up. */
constexpr u32 longest_unused_ms = 5000;
constexpr u32 after_refusal_ms = 60000, after_shortage_ms = 1000;
/* Answering a recall may take a request, beside the Tnotify and a change. */
constexpr u32 fewest_requests = 4;

} // namespace

Notifier::Notifier(Session &session, OpenFiles &files, WriteDelegations &writes)
	: session_(session), files_(files), writes_(writes)
{
	run = [](Task &task, Lock &) {
		static_cast<Notifier &>(task).observe();
	};
}

void Notifier::add(p9rdma_lock_waiter &waiter, u32 fid)
{
	waiter = { nullptr, fid, 0 };
	waiters_.push_back(&waiter);
	note_listening();
}

/* A server that has restarted since knows nothing of the wish. */
void Notifier::watch(u32 connections_lost)
{
	if (connections_lost != session_.connections_lost)
		wake(no_fid);
	listen();
}

void Notifier::remove(p9rdma_lock_waiter &waiter)
{
	waiters_.remove(&waiter);
	if (waiters_.empty() && notify_ && !notify_->flags)
		notify_->request.cancel();
	note_listening();
}

void Notifier::start_leasing(Caller &caller, p9rdma_caller *task)
{
	if (session_.connection->most_requests() < fewest_requests)
		return;
	session_.observer = this;
	connections_lost_ = session_.connections_lost;
	used_ms_ = p9rdma_lease_clock_ms();
	lease_ = Lease::wanted;
	starter_ = task;
	listen();

	const u32 start = session_.ticks;

	/* The server may have to wait for a disk, and the mount can do without. */
	caller.wait_for_server(p9::request_table[tnotify], [&] {
		return lease_ != Lease::wanted || session_.ticks - start > 2;
	});
	starter_ = nullptr;
}

/* The server takes a new connection for proof that we trust nothing. */
void Notifier::observe()
{
	const bool is_tick = ticks_ != session_.ticks;

	if (session_.phase != MountPhase::open ||
	    connections_lost_ != session_.connections_lost) {
		connections_lost_ = session_.connections_lost;
		writes_.recall_all();
		end_lease(0);
	}
	writes_.observe(is_tick);
	if (is_tick) {
		ticks_ = session_.ticks;
		files_.open_older();
		wake_starter();
	}
	listen();
}

[[gnu::noinline]] void Notifier::ask_if_used()
{
	const u64 now_ms = p9rdma_lease_clock_ms();

	if (session_.phase != MountPhase::open || now_ms < retry_ms_ ||
	    !p9rdma_take_lease_use(session_.mount))
		return;
	used_ms_ = now_ms;
	lease_ = Lease::wanted;
	if (notify_ && !notify_->flags)
		notify_->request.cancel();
	listen();
}

u8 Notifier::flags_to_send() const
{
	switch (lease_) {
	case Lease::held:
		return Tnotify::wants_lease;
	case Lease::wanted:
		return Tnotify::wants_lease | Tnotify::at_once;
	case Lease::to_give_up:
		return session_.phase == MountPhase::open &&
				       p9rdma_lease_clock_ms() >= give_up_ms_ ?
			       Tnotify::at_once :
			       0;
	default:
		return 0;
	}
}

/* A recall is not answered until the server has each open, write and lock that it concerns. */
void Notifier::listen()
{
	const u8 flags = flags_to_send();

	if (notify_ || files_.is_opening() || writes_.holds_up_tnotify() ||
	    (!flags && waiters_.empty()))
		return note_listening();
	notify_ = make_box<Notify>(&session_, flags).value();
	if (!notify_) {
		end_lease(after_shortage_ms);
		return wake(no_fid, to_errno(Error::no_memory));
	}
	if (flags == Tnotify::at_once)
		lease_ = Lease::none;

	Request &request = notify_->request;

	(void)request.compose(notify_->room,
			      Tnotify{ flags & Tnotify::wants_lease ?
					       p9rdma_fs::root_fid :
					       no_fid,
				       answered_, flags });
	/* If it were abandoned, its reply could take a later waiter's event with it. */
	request.summary.on_kill = p9::OnKill::flush;
	request.reply_room = notify_->room;
	request.origin = flags ? Origin::own : Origin::user;
	request.connections_lost = session_.connections_lost;
	request.submit(on_notified, this);
	note_listening();
}

void Notifier::wake_starter()
{
	if (starter_)
		p9rdma_wake(starter_);
}

void Notifier::note_listening()
{
	session_.is_only_listening = notify_ && waiters_.empty();
}

void Notifier::wake(u32 fid, int error)
{
	for (p9rdma_lock_waiter *at = waiters_.front(), *next; at; at = next) {
		next = at->next;
		if (fid != no_fid && at->fid != fid)
			continue;
		waiters_.remove(at);
		at->error = error;
		p9rdma_wake_lock_waiter(at);
	}
	note_listening();
}

/* The server is told, as it may be waiting for what we had gathered. */
void Notifier::end_lease(u32 retry_ms)
{
	if (lease_ == Lease::unused)
		return;
	p9rdma_set_lease(session_.mount, 0);
	lease_ = Lease::to_give_up;
	retry_ms_ = p9rdma_lease_clock_ms() + retry_ms;
	give_up_ms_ = retry_ms == after_shortage_ms ? retry_ms_ : 0;
	writes_.end_lease();
	files_.open_all();
	wake_starter();
}

void Notifier::recall(const p9::Rnotify &reply)
{
	if (reply.flags & reply.recalls_all) {
		p9rdma_recall_all(session_.mount);
		files_.open_all();
		writes_.recall_all();
	}
	for (p9::Decoder in(reply.recalled.bytes); !in.rest().empty();) {
		const u64 inode = in.next<u64>();

		p9rdma_count(session_.mount, p9rdma_stat_recalls, 1);
		p9rdma_recall(session_.mount, inode);
		files_.open_those_of(inode);
		writes_.recall(inode);
	}
	answered_ = reply.last_recall;
}

void Notifier::take_reply(const Notify &notify, const p9::Rnotify &reply)
{
	const u64 now_ms = p9rdma_lease_clock_ms();

	for (p9::Decoder in(reply.events.bytes); !in.rest().empty();) {
		const auto event = in.next<p9::Event>();

		if (event.kind == p9::Event::lock_may_be_free)
			wake(event.fid);
	}
	if (!(notify.flags & Tnotify::wants_lease))
		return;
	if (!(reply.flags & reply.has_lease))
		return end_lease(after_refusal_ms);
	recall(reply);
	if (p9rdma_take_lease_use(session_.mount))
		used_ms_ = now_ms;
	if (now_ms - used_ms_ >= longest_unused_ms)
		return end_lease(0);
	lease_ = Lease::held;
	writes_.lease_end_ms = notify.made_ms + reply.lease_ms;
	p9rdma_set_lease(session_.mount, writes_.lease_end_ms);
	wake_starter();
}

void Notifier::on_notified(void *context)
{
	Notifier &self = *static_cast<Notifier *>(context);
	const Box<Notify> notify = move(self.notify_);
	const Request &request = notify->request;
	Result<p9::Rnotify> reply = request.reply<p9::Rnotify>();
	const bool is_cut_off = request.connections_lost !=
					self.session_.connections_lost ||
				self.session_.phase == MountPhase::ended;

	if (is_shortage(request.error)) {
		self.end_lease(after_shortage_ms);
		self.wake(no_fid, to_errno(Error::no_memory));
	} else if (request.error != Error::none || is_cut_off) {
		/* Events may have been lost with it. */
		if (notify->flags & Tnotify::wants_lease)
			self.end_lease(is_cut_off ? 0 : after_refusal_ms);
		self.wake(no_fid);
	} else if (reply.error() != Error::none ||
		   reply.value().recalled.bytes.size() % sizeof(u64)) {
		if (notify->flags & Tnotify::wants_lease)
			self.end_lease(after_refusal_ms);
		self.wake(no_fid, to_errno(counted(self.session_,
						   Error::impossible_reply)));
	} else {
		self.take_reply(*notify, reply.value());
	}
	self.listen();
}

} // namespace p9rdma
