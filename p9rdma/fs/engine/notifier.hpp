/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/*
 * The mount's one Tnotify. It keeps the lease on the delegations and brings their
 * recalls, and wakes the tasks that wait for another client's locks.
 */
#pragma once

#include "write_delegations.hpp"

namespace p9rdma
{

/* It is the session's observer. Each function needs the session's lock. */
class Notifier : public Task {
public:
	Notifier(Session &session, OpenFiles &files, WriteDelegations &writes);

	/* Before its Tlock is sent, as an event can overtake the reply. */
	void add(p9rdma_lock_waiter &waiter, u32 fid);
	/* Once that is blocked. It was sent when that many connections had been lost. */
	void watch(u32 connections_lost);
	void remove(p9rdma_lock_waiter &waiter);

	/* Asks for the first lease, and waits up to 3 s for the answer. */
	void start_leasing(Caller &caller, p9rdma_caller *task);

	/* Before each request, which a lease might have saved. */
	void note_request()
	{
		if (lease_ == Lease::none || lease_ == Lease::to_give_up)
			[[unlikely]]
			ask_if_used();
	}

private:
	enum class Lease : u8 { unused, none, wanted, held, to_give_up };

	struct Notify {
		Notify(Session *session, u8 asked)
			: request(*session), flags(asked)
		{
		}

		Request request;
		const u8 flags;
		const u64 made_ms = p9rdma_lease_clock_ms();
		u8 room[p9::Rnotify::largest]{};
	};

	static void on_notified(void *context);
	void observe();
	void ask_if_used();
	u8 flags_to_send() const;
	void listen();
	void take_reply(const Notify &notify, const p9::Rnotify &reply);
	void recall(const p9::Rnotify &reply);
	void end_lease(u32 retry_ms);
	/* With no_fid, all of them. */
	void wake(u32 fid, int error = 0);
	void wake_starter();
	void note_listening();

	Session &session_;
	OpenFiles &files_;
	WriteDelegations &writes_;
	List<p9rdma_lock_waiter> waiters_;
	Box<Notify> notify_; /* while it is not done */

	Lease lease_ = Lease::unused;
	u64 answered_ = 0;
	u64 used_ms_ = 0, retry_ms_ = 0,
	    give_up_ms_ = 0; /* by the lease's clock */
	u32 ticks_ = 0,
	    connections_lost_ = 0; /* the session's, when last seen */
	p9rdma_caller *starter_ = nullptr;
};

} // namespace p9rdma
