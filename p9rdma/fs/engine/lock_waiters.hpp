/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/* The tasks that wait for another client's locks, and the Tnotify that wakes them. */
#pragma once

#include <p9rdma/fs/boundary.h>
#include <p9rdma/session/request.hpp>

namespace p9rdma
{

/* Each function needs the session's lock. */
class LockWaiters : Immovable {
public:
	explicit LockWaiters(Session &session) : session_(session)
	{
	}

	/* Before its Tlock is sent, as an event can overtake the reply. */
	void add(p9rdma_lock_waiter &waiter, u32 fid);
	/* Once that is blocked. It was sent when that many connections had been lost. */
	void watch(u32 connections_lost);
	void remove(p9rdma_lock_waiter &waiter);

private:
	struct Notify {
		explicit Notify(Session *session) : request(*session)
		{
		}

		Request request;
		u8 room[p9::request_table[tnotify].reply_size]{};
	};

	static void on_notified(void *context);
	void listen();
	/* With no_fid, all of them. */
	void wake(u32 fid, int error = 0);

	Session &session_;
	List<p9rdma_lock_waiter> waiters_;
	Box<Notify> notify_; /* while it is not done */
};

} // namespace p9rdma
