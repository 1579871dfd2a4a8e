// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
#include "reclaim.hpp"

#include "caller.hpp"

namespace p9rdma
{
namespace
{

/* The reply; Error::reply_type if it is an Rlerror. */
template <typename Answer, typename Message>
Result<Answer> ask(Session &session, Caller &caller, const Message &fields)
{
	u8 message[p9::size_of(Message{})], reply[p9::size_of(p9::Rlerror{})];
	Request request(session);

	CHECK(request.compose(message, fields));
	request.reply_room = reply;
	request.origin = Origin::reclaim;
	CHECK(caller.run(request));
	return request.reply<Answer>();
}

/* Returns whether it was granted. Fails only if the connection has. */
[[gnu::noinline]] Result<bool> send_lock(Session &session, Caller &caller,
					 const LockRange &range)
{
	const bool is_delegated = range.type != p9::FileLock::unlocked &&
				  session.recovery.locks.is_delegated(range);
	Result<p9::Rlock> reply = ask<p9::Rlock>(
		session, caller,
		range.as_tlock(p9::Tlock::reclaim_flag |
			       (is_delegated ? p9::Tlock::delegated_flag : 0)));

	if (reply.error() == Error::link_failed)
		return Error::link_failed;
	return reply.error() == Error::none &&
	       reply.value().status == p9::Rlock::granted;
}

Error reclaim_locks(Session &session, Caller &caller)
{
	RecoveryState &recovery = session.recovery;
	const u64 instance = recovery.state.instance();
	LockRange range{};

	while (const LockRange *next =
		       recovery.locks.next_to_reclaim(range, instance)) {
		range = *next;
		if (TRY(send_lock(session, caller, range))) {
			recovery.locks.note_reclaimed(range, instance);
			p9rdma_count(session.mount, p9rdma_stat_locks_reclaimed,
				     1);
		} else {
			CHECK(recovery.note_lock_lost(range));
			p9rdma_log_loss(session.mount, Error::lock_lost,
					range.file);
		}
	}
	recovery.find_fids_of_lost_locks();

	const Error error =
		ask<p9::Rreclaimed>(session, caller, p9::Treclaimed{}).error();

	return error == Error::reply_type ? Error::none : error;
}

} // namespace

Error reclaim(Session &session, p9rdma_caller *worker)
{
	RecoveryState &recovery = session.recovery;
	Caller caller(session, worker);

	if (recovery.state.must_reclaim())
		CHECK(reclaim_locks(session, caller));
	recovery.state.note_reclaimed();
	while (const LockRange *next = recovery.locks.next_deferred()) {
		const LockRange range = *next;

		CHECK(send_lock(session, caller, range).error());
		recovery.note_unlocked(range);
	}
	return resume(session);
}

} // namespace p9rdma
