/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/* A task inside the engine, and the ways that it waits. */
#pragma once

#include "request.hpp"

namespace p9rdma
{

/* It holds the lock for life, and polls for the whole session while it waits. */
class Caller : Immovable {
public:
	Caller(Session &session, p9rdma_caller *caller)
		: lock_(session, caller), session_(session), caller_(caller)
	{
	}

	/* Runs @request to its end, in this task. Cancels it if that is killed. */
	Error run(Request &request);

	/* False if the task is on its way out, and has waited long enough. */
	template <typename Done>
	bool wait_for_server(const p9::RequestInfo &request, Done done)
	{
		while (!check(done)) {
			if (request.on_kill == p9::OnKill::finish) {
				sleep_deaf_to_signals();
				continue;
			}

			const u32 limit_ms =
				session_.kill_timeout.timeout_ms(request.type);

			if (limit_ms != KillTimeout::unlimited) [[unlikely]]
				return wait_for(limit_ms, done);
			lock_.sleep(0);
		}
		return true;
	}

	bool may_leave_outage(const Request &request);

private:
	template <typename Done> bool check(Done done)
	{
		poll_if_signalled(session_);
		return done();
	}

	/* False if @done() is still false after @limit_ms. */
	template <typename Done> bool wait_for(u32 limit_ms, Done done)
	{
		const u64 deadline_ms = rdmaxx_now_ms() + limit_ms;

		while (!check(done)) {
			const u64 now_ms = rdmaxx_now_ms();

			if (now_ms >= deadline_ms)
				return false;
			lock_.sleep(deadline_ms - now_ms);
		}
		return true;
	}

	void sleep_deaf_to_signals()
	{
		lock_.sleep(p9rdma_current_state() == P9RDMA_TASK_KILLED ?
				    KillTimeout::grace_ms :
				    0);
	}

	void give_up(Request &request);

	Lock lock_;
	Session &session_;
	p9rdma_caller *const caller_;
};

} // namespace p9rdma
