/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/* A task inside the engine, and the ways that it waits. All need the lock. */
#pragma once

#include "session.hpp"

namespace p9rdma
{

class Caller : Immovable {
public:
	/* Holds the lock, and takes its turn at polling, for life. */
	Caller(Session &session, p9rdma_call &call)
		: lock_(session), session_(session), call_(call)
	{
		p9rdma_add_poller(&call_);
	}

	~Caller()
	{
		p9rdma_remove_poller(&call_);
	}

	/* False if @done() is still false after @limit_ms. */
	template <typename Done> bool wait_for(u32 limit_ms, Done done)
	{
		const u64 deadline = rdmaxx_now_ms() + limit_ms;

		while (!check(done)) {
			const u64 now = rdmaxx_now_ms();

			if (now >= deadline)
				return false;
			p9rdma_sleep(&call_, deadline - now);
		}
		return true;
	}

	/* Deaf to signals. */
	template <typename Done> void wait(Done done)
	{
		while (!check(done))
			p9rdma_sleep(&call_,
				     p9rdma_current_state() ==
						     P9RDMA_TASK_KILLED ?
					     KillTimeout::grace_ms :
					     0);
	}

	/* False if the task is on its way out, and has waited long enough. */
	template <typename Done>
	bool wait_for_server(const Request &request, Done done)
	{
		if (request.on_kill == OnKill::finish) {
			wait(done);
			return true;
		}
		while (!check(done)) {
			const u32 limit_ms =
				session_.kill_timeout.timeout_ms(request.type);

			if (limit_ms != KillTimeout::unlimited)
				return wait_for(limit_ms, done);
			p9rdma_sleep(&call_, 0);
		}
		return true;
	}

private:
	template <typename Done> bool check(Done done)
	{
		poll_if_signalled(session_);
		return done();
	}

	Lock lock_;
	Session &session_;
	p9rdma_call &call_;
};

} // namespace p9rdma
