// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
#include "caller.hpp"

namespace p9rdma
{

Error Caller::run(Request &request)
{
	const p9::Summary &summary = request.summary;
	const bool must_finish = summary.on_kill == p9::OnKill::finish;

	request.caller = caller_;
	if (must_finish || session_.kill_timeout.timeout_ms(summary.type))
		[[likely]] {
		request.advance(lock_);
		wait_for_server(summary, [&] {
			if (request.is_woken)
				request.advance(lock_);
			return request.is_done() ||
			       (must_finish && request.lacks_credit() &&
				may_leave_outage(request));
		});
	}
	if (!request.is_done()) [[unlikely]]
		give_up(request);
	return request.error;
}

/*
 * Whether a request that must be finished may be given up after all, by a killed
 * task. Nothing that is sent after the outage can overtake it.
 */
[[gnu::noinline]] bool Caller::may_leave_outage(const Request &request)
{
	ConstBytes message = request.message;

	if (session_.phase != MountPhase::reconnecting ||
	    p9rdma_current_state() != P9RDMA_TASK_KILLED)
		return false;
	if (request.summary.type == tlock)
		return session_.recovery.defer_unlock(
			       p9::decode_message<p9::Tlock>(message).value()) ==
		       Error::none;
	return is_write(request.summary.type) && request.data &&
	       p9rdma_data_is_callers(request.data);
}

/* Nothing wakes it when its pages become safe to leave, so it looks again. */
[[RDMAXX_COLD, gnu::noinline]] void Caller::give_up(Request &request)
{
	request.cancel();
	for (request.advance(lock_); !request.is_done();
	     request.advance(lock_)) {
		lock_.sleep(KillTimeout::grace_ms);
		poll_if_signalled(session_);
	}
	session_.kill_timeout.note_expiry(request.summary.type);
}

} // namespace p9rdma
