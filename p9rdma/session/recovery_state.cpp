// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
#include "recovery_state.hpp"

namespace p9rdma
{
namespace
{

template <typename T> Result<T> field_at(ConstBytes message, size_t offset)
{
	CHECK(message.take_front(offset).error());
	return decode<T>(message);
}

} // namespace

Error RecoveryState::init()
{
	CHECK(fids_.init());
	CHECK(xattrs_.init());
	CHECK(lost_locks.init());
	return unsynced.init();
}

Error RecoveryState::unless_short(Error error)
{
	is_complete_ &= error != Error::no_memory;
	return error == Error::no_memory ? Error::none : error;
}

FidRecord *RecoveryState::keep(u32 fid, ConstBytes handle)
{
	FidRecord *record = fids_.find_or_add(fid);

	if (!record)
		return nullptr;
	record->length = handle.size();
	__builtin_memmove(record->handle, handle.data(), handle.size());
	return record;
}

void RecoveryState::forget(u32 fid)
{
	const FidRecord *record = fids_.find(fid);

	if (record && record->lost_lock)
		lost_locks.leave(record->bytes());
	if (record && record->is_open)
		locks.forget(record->file, fid);
	if (fid == root_)
		root_ = no_fid;
	if (record)
		fids_.erase(fid);
	else if (!xattrs_.empty())
		xattrs_.erase(fid);
}

/* A walk that stops short makes no fid, and one with no names makes a copy. */
Error RecoveryState::note_walk(const Request &request, ConstBytes message,
			       const Reply &reply)
{
	const u16 names =
		TRY(field_at<Le16>(message, sizeof(WordMessage) + sizeof(Le32)))
			.get();
	const u16 qids = TRY(field_at<Le16>(reply.head, sizeof(Header))).get();
	const FidRecord *from = names ? nullptr : fids_.find(request.fid);

	if (from)
		keep(request.second_fid, from->bytes());
	else if (names && qids == names)
		keep(request.second_fid, reply.handle);
	return Error::none;
}

Error RecoveryState::note_open(const Request &request, ConstBytes message,
			       const Reply &reply)
{
	const size_t flags_at = TRY(open_flags_offset(message));
	const u32 flags = TRY(field_at<Le32>(message, flags_at)).get();
	const Opened opened = TRY(describe_opened(reply.head));
	FidRecord *record = keep(request.fid, reply.handle);

	if (!record)
		return Error::no_memory;
	record->file = opened.file;
	record->description = nullptr;
	record->is_open = true;
	record->lost_lock = lost_locks.join(record->bytes());
	record->syncs_writes = flags & (open_data_sync | open_sync) ||
			       opened.facts.flags & OpenFacts::stable_writes;
	return Error::none;
}

Result<LockRange> RecoveryState::range_of(ConstBytes message) const
{
	const LockRequest lock = TRY(decode<LockRequest>(message));
	const FidRecord *record = fids_.find(lock.fid.get());

	if (!record)
		return Error::no_memory; /* when it was opened */
	return LockRange::of(lock, record->file);
}

Error RecoveryState::note_lock(ConstBytes message, const Reply &reply)
{
	if (TRY(field_at<u8>(reply.head, sizeof(Header))) !=
	    LockRequest::granted)
		return Error::none;
	return locks.set(TRY(range_of(message)), state.instance());
}

Error RecoveryState::defer_unlock(ConstBytes message)
{
	return locks.defer(TRY(range_of(message)));
}

void RecoveryState::note_description(u32 fid, struct file *description)
{
	FidRecord *record = fids_.find(fid);

	if (record && description)
		record->description = description;
}

Error RecoveryState::note_unlocked(const LockRange &range)
{
	return unless_short(locks.note_unlocked(range));
}

Error RecoveryState::note_lock_lost(const LockRange &range)
{
	if (const FidRecord *record = fids_.find(range.fid))
		CHECK(lost_locks.add(record->bytes()));
	locks.forget(range.file, range.fid);
	return Error::none;
}

void RecoveryState::find_fids_of_lost_locks()
{
	if (lost_locks.empty())
		return;
	fids_.for_each([&](FidRecord &record, u64) {
		if (record.is_open && !record.lost_lock)
			record.lost_lock = lost_locks.join(record.bytes());
	});
	lost_locks.prune();
}

/* Each fid that is open is told, as each may be another process's. */
u32 RecoveryState::note_loss()
{
	fids_.for_each([&](FidRecord &record, u64) {
		if (record.is_open && unsynced.has_data(record.file_id()))
			record.unreported = { true, true };
	});
	return unsynced.note_loss();
}

Error RecoveryState::note_data(const Request &request, const Sent &sent)
{
	FidRecord *record = fids_.find(request.fid);

	if (!record || !record->is_open)
		return Error::none;
	if (request.type == tfsync) {
		const Error error =
			unsynced.note_sync(record->file_id(), sent.writes);

		return take(record->unreported).sync ? Error::data_lost : error;
	}
	if (record->syncs_writes)
		return take(record->unreported.write) ? Error::data_lost :
							Error::none;

	const Error error =
		unless_short(unsynced.note_write(record->file_id()));

	if (sent.losses != state.losses()) {
		unsynced.note_loss(record->file_id());
		record->unreported = { true, true };
	}
	return take(record->unreported.write) ? Error::data_lost : error;
}

[[gnu::noinline]] Error RecoveryState::note(const Request &request,
					    ConstBytes message,
					    const Reply &reply,
					    const Sent &sent)
{
	switch (request.type) {
	case twrite:
	case tfsync:
		return note_data(request, sent);
	case twalk:
		return note_walk(request, message, reply);
	case tlopen:
	case tlcreate:
		return unless_short(note_open(request, message, reply));
	case tlock:
		return unless_short(note_lock(message, reply));
	case tattach:
		if (keep(request.fid, reply.handle) && root_ == no_fid)
			root_ = request.fid;
		note_export_known(sent.instance);
		return Error::none;
	case txattrwalk:
		return note_xattr(request, message, reply);
	case txattrcreate:
		forget(request.fid);
		return Error::none;
	case tversion:
		state.note_version(
			TRY(field_at<Le32>(reply.head, sizeof(Header))).get());
		return Error::none;
	default:
		return Error::none;
	}
}

} // namespace p9rdma
