// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/* The transport's own requests, which give a server back what it has lost. */
#include <p9rdma/engine/call.hpp>

namespace p9rdma
{
namespace
{

/* Sends @message in the task of @call, whose own request waits meanwhile. */
Result<WordMessage> ask(Transport &trans, p9rdma_call &call, ConstBytes message,
			const Progress &on_behalf)
{
	const p9rdma_call theirs = call;
	WordMessage reply{};
	Progress progress;

	call = {};
	call.request = message.data();
	call.request_length = message.size();
	call.reply = reinterpret_cast<u8 *>(&reply);
	call.reply_capacity = sizeof(reply);
	call.dotl = true;
	progress.request = describe_request(message).value();
	progress.request.reply_capacity = call.reply_capacity;
	progress.request.dotl = true;
	progress.is_own = true;
	progress.is_reclaim = on_behalf.is_reclaim;
	/* It changes nothing, but its caller may be one that must not leave. */
	progress.request.on_kill = on_behalf.request.on_kill == OnKill::finish ?
					   OnKill::finish :
					   OnKill::abandon;

	const Error error = send_until_answered(trans, call, progress);

	call = theirs;
	CHECK(error);
	return reply;
}

/* Returns whether it was granted. Fails only if the connection has. */
Result<bool> send_lock(Transport &trans, p9rdma_call &call,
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
			      range.process },
			    0 };
	Result<WordMessage> result =
		ask(trans, call,
		    { reinterpret_cast<const u8 *>(&message), sizeof(message) },
		    reclaim);
	const WordMessage reply = result.value();

	if (result.error() == Error::link_failed)
		return Error::link_failed;
	return reply.header.type == reply_to(tlock) &&
	       reply.word.get() == LockRequest::granted;
}

Error reclaim_locks(Transport &trans, p9rdma_call &call,
		    const Progress &reclaim)
{
	Records &records = trans.records;
	const u64 instance = records.session.instance();

	for (u64 file = 0;;) {
		LockRange range{};

		if (const Lock lock(trans);
		    const LockRange *next =
			    records.locks.next_to_reclaim(file, instance))
			range = *next;
		else
			return Error::none;

		const bool granted =
			TRY(send_lock(trans, call, range, reclaim));
		const Lock lock(trans);

		if (granted) {
			records.locks.note_reclaimed(range, instance);
			p9rdma_count(trans.mount, p9rdma_stat_locks_reclaimed,
				     1);
		} else {
			records.note_lock_lost(range);
			p9rdma_log_loss(trans.mount, Error::lock_lost,
					range.file);
		}
	}
}

} // namespace

[[gnu::noinline]] Error restore_fid(Transport &trans, p9rdma_call &call,
				    u32 fid, const Progress &on_behalf)
{
	u8 message[sizeof(Restore) + max_handle_size];
	Bytes out(message);
	u32 size = sizeof(Restore);

	{
		const Lock lock(trans);
		const FidRecord *record = trans.records.find(fid);

		if (!record || !record->length || record->lost_lock)
			return record && record->lost_lock ? Error::lock_lost :
							     Error::stale;
		size += record->length;
		CHECK(encode(out, Restore{ { size, trestore, 0 },
					   fid,
					   record->is_open,
					   record->length }));
		__builtin_memcpy(out.data(), record->handle, record->length);
	}
	if (TRY(ask(trans, call, { message, size }, on_behalf)).header.type !=
	    reply_to(trestore))
		return Error::stale;
	p9rdma_count(trans.mount, p9rdma_stat_fids_restored, 1);
	return Error::none;
}

Error reclaim(Transport &trans, p9rdma_call &call)
{
	const WordMessage done = { { sizeof(done), treclaimed, 0 }, no_fid };
	Records &records = trans.records;
	Progress reclaim;

	reclaim.is_reclaim = true;
	if (records.session.must_reclaim()) {
		CHECK(reclaim_locks(trans, call, reclaim));
		CHECK(ask(trans, call,
			  { reinterpret_cast<const u8 *>(&done), sizeof(done) },
			  reclaim)
			      .error());
	}
	for (;;) {
		LockRange range{};

		{
			const Lock lock(trans);
			const LockRange *next = records.locks.next_deferred();

			records.session.note_reclaimed();
			if (!next)
				return resume(trans);
			range = *next;
		}
		CHECK(send_lock(trans, call, range, reclaim).error());

		const Lock lock(trans);

		records.locks.note_unlocked(range);
	}
}

} // namespace p9rdma
