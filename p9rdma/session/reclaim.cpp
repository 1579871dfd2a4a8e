// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/* The transport's own requests, which give a server back what it has lost. */
#include "request.hpp"

namespace p9rdma
{
namespace
{

/* For a request of the transport's own. */
Result<WordMessage> ask(Session &session, p9rdma_call &call, ConstBytes message,
			const Progress &on_behalf)
{
	WordMessage reply{};
	Progress progress;

	progress.is_own = true;
	progress.is_reclaim = on_behalf.is_reclaim;
	/* It changes nothing, but its caller may be one that must not leave. */
	if (on_behalf.request.on_kill == OnKill::finish)
		progress.request.on_kill = OnKill::finish;
	CHECK(send_in_place_of(
		session, call, message,
		{ reinterpret_cast<u8 *>(&reply), sizeof(reply) }, progress));
	return reply;
}

/* Returns whether it was granted. Fails only if the connection has. */
Result<bool> send_lock(Session &session, p9rdma_call &call,
		       const LockRange &range, const Progress &reclaim)
{
	struct {
		LockRequest lock;
		Le16 client_name_length;
	} const message = { { { sizeof(message), tlock, 0 },
			      range.fid,
			      range.type,
			      LockRequest::reclaim_flag,
			      range.first,
			      range.last - range.first + 1,
			      range.owner },
			    0 };
	Result<WordMessage> result =
		ask(session, call,
		    { reinterpret_cast<const u8 *>(&message), sizeof(message) },
		    reclaim);
	const WordMessage reply = result.value();

	if (result.error() == Error::link_failed)
		return Error::link_failed;
	return reply.header.type == reply_to(tlock) &&
	       reply.word.get() == LockRequest::granted;
}

Error reclaim_locks(Session &session, p9rdma_call &call,
		    const Progress &reclaim)
{
	RecoveryState &recovery = session.recovery;
	const u64 instance = recovery.state.instance();

	for (LockRange range{};;) {
		if (const Lock lock(session);
		    const LockRange *next =
			    recovery.locks.next_to_reclaim(range, instance))
			range = *next;
		else
			break;

		const bool granted =
			TRY(send_lock(session, call, range, reclaim));
		const Lock lock(session);

		if (granted) {
			recovery.locks.note_reclaimed(range, instance);
			p9rdma_count(session.mount, p9rdma_stat_locks_reclaimed,
				     1);
		} else {
			CHECK(recovery.note_lock_lost(range));
			p9rdma_log_loss(session.mount, Error::lock_lost,
					range.file);
		}
	}

	const Lock lock(session);

	recovery.find_fids_of_lost_locks();
	return Error::none;
}

} // namespace

[[gnu::noinline]] Error send_in_place_of(Session &session, p9rdma_call &call,
					 ConstBytes message, Bytes reply,
					 Progress &progress)
{
	const p9rdma_call theirs = call;
	const OnKill on_kill = progress.request.on_kill;

	progress.request = TRY(describe_request(message));
	progress.request.reply_capacity = reply.size();
	progress.request.dotl = true;
	progress.request.on_kill = on_kill;
	call = {};
	call.request = message.data();
	call.request_length = message.size();
	call.reply = reply.data();
	call.reply_capacity = reply.size();
	call.dotl = true;

	const Error error = send_until_answered(session, call, progress);

	call = theirs;
	return error;
}

[[gnu::noinline]] Error restore_fid(Session &session, p9rdma_call &call,
				    u32 fid, const Progress &on_behalf)
{
	u8 message[sizeof(Restore) + max_handle_size];
	Bytes out(message);
	u32 size = sizeof(Restore);
	u64 instance;

	{
		const Lock lock(session);
		const FidRecord *record = session.recovery.find(fid);

		if (!record || !record->length)
			return Error::stale;
		instance = session.recovery.state.instance();
		size += record->length;
		CHECK(encode(out, Restore{ { size, trestore, 0 },
					   fid,
					   record->is_open,
					   record->length }));
		__builtin_memcpy(out.data(), record->handle, record->length);
	}
	if (TRY(ask(session, call, { message, size }, on_behalf)).header.type !=
	    reply_to(trestore))
		return Error::stale;

	const Lock lock(session);

	session.recovery.note_export_known(instance);
	p9rdma_count(session.mount, p9rdma_stat_fids_restored, 1);
	return Error::none;
}

Error reclaim(Session &session, p9rdma_call &call)
{
	const WordMessage done = { { sizeof(done), treclaimed, 0 }, no_fid };
	RecoveryState &recovery = session.recovery;
	Progress reclaim;

	reclaim.is_reclaim = true;
	if (recovery.state.must_reclaim()) {
		CHECK(reclaim_locks(session, call, reclaim));
		CHECK(ask(session, call,
			  { reinterpret_cast<const u8 *>(&done), sizeof(done) },
			  reclaim)
			      .error());
	}
	for (;;) {
		LockRange range{};

		{
			const Lock lock(session);
			const LockRange *next = recovery.locks.next_deferred();

			recovery.state.note_reclaimed();
			if (!next)
				return resume(session);
			range = *next;
		}
		CHECK(send_lock(session, call, range, reclaim).error());

		const Lock lock(session);

		CHECK(recovery.note_unlocked(range));
	}
}

} // namespace p9rdma

/* If it fails, the files stay as they are until the next. */
void p9rdma_sync(p9_trans_rdma *session, p9rdma_call *call)
{
	using namespace p9rdma;

	const WordMessage message = { { sizeof(message), tsyncfs, 0 }, no_fid };
	Unsynced &unsynced = session->recovery.unsynced;
	const u64 writes = [&] {
		const Lock lock(*session);

		return unsynced.writes();
	}();
	const WordMessage reply =
		ask(*session, *call,
		    { reinterpret_cast<const u8 *>(&message), sizeof(message) },
		    Progress())
			.value();
	const Lock lock(*session);

	if (reply.header.type == reply_to(tsyncfs))
		unsynced.note_all_synced(writes);
}
