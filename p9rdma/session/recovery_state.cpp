// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
#include "recovery_state.hpp"

namespace p9rdma
{
namespace
{

/* What it takes to look a file up, and to let go of it. */
bool is_harmless(const p9::Summary &request)
{
	switch (request.type) {
	case tattach:
	case tclunk:
	case tgetattr:
	case tstatfs:
	case twalk:
	case txattrwalk:
		return true;
	case tlock:
		return request.on_kill == p9::OnKill::finish;
	default: /* the file system's own say which files they would change */
		return request.has(p9::needs_resuming) &&
		       request.fid_use == p9::FidUse::any;
	}
}

} // namespace

Error RecoveryState::init()
{
	CHECK(fids_.init());
	CHECK(xattrs_.init());
	CHECK(lost_locks.init());
	return unsynced.init();
}

void RecoveryState::note_shortage(Error error)
{
	is_complete_ &= error != Error::no_memory;
}

FidRecord *RecoveryState::find_open(u32 fid) const
{
	FidRecord *record = fids_.find(fid);

	return record && record->is_open ? record : nullptr;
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

void RecoveryState::note_attach(u32 fid, ConstBytes handle, const Sent &sent)
{
	if (keep(fid, handle) && root_ == no_fid)
		root_ = fid;
	note_export_known(sent.instance);
}

/* A walk that stops short makes no fid, and one with no names makes a copy. */
void RecoveryState::note_walk(const p9::Twalk &walk, u16 steps,
			      ConstBytes handle)
{
	const u16 names = walk.names.count;
	const FidRecord *from = names ? nullptr : fids_.find(walk.fid);

	if (from)
		keep(walk.second_fid, from->bytes());
	else if (names && steps == names)
		keep(walk.second_fid, handle);
}

void RecoveryState::note_made(u32 fid, ConstBytes handle)
{
	keep(fid, handle);
}

void RecoveryState::note_xattr(const p9::Txattrwalk &walk, u64 size)
{
	const ConstBytes name = walk.name.bytes;
	XattrRecord *record = size && name.size() <= longest_name ?
				      xattrs_.find_or_add(walk.second_fid) :
				      nullptr;

	if (!record)
		return;
	record->size = size;
	record->file_fid = walk.fid;
	record->length = name.size();
	__builtin_memcpy(record->name, name.data(), name.size());
}

void RecoveryState::note_open(u32 fid, u32 flags, const Opened &opened,
			      ConstBytes handle)
{
	FidRecord *record = keep(fid, handle);

	if (!record)
		return note_shortage(Error::no_memory);
	record->file = opened.file;
	record->description = nullptr;
	record->is_open = true;
	record->lost_lock = lost_locks.join(record->bytes());
	record->syncs_writes = flags & (open_data_sync | open_sync) ||
			       opened.facts.flags & OpenFacts::stable_writes;
}

Result<LockRange> RecoveryState::range_of(const p9::Tlock &lock) const
{
	const FidRecord *record = fids_.find(lock.fid);

	if (!record)
		return Error::no_memory; /* when it was opened */
	return LockRange::of(lock.fid, lock.lock, record->file);
}

void RecoveryState::note_lock(const p9::Tlock &granted)
{
	Result<LockRange> range = range_of(granted);

	note_shortage(range.error() == Error::none ?
			      locks.set(range.value(), state.instance()) :
			      range.error());
}

Error RecoveryState::defer_unlock(const p9::Tlock &unlock)
{
	return locks.defer(TRY(range_of(unlock)));
}

void RecoveryState::note_description(u32 fid, struct file *description)
{
	FidRecord *record = fids_.find(fid);

	if (record && description)
		record->description = description;
}

void RecoveryState::note_locking(u32 fid)
{
	if (FidRecord *record = fids_.find(fid))
		record->may_have_locks = true;
}

void RecoveryState::note_unlocked(const LockRange &range)
{
	note_shortage(locks.note_unlocked(range));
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

/* An attribute's fid has no record. Any other lacks one for want of memory. */
bool RecoveryState::may_be_lost(u32 fid, u8 type) const
{
	const FidRecord *record = fids_.find(fid);

	if (!record)
		return fid != no_fid && !is_transfer(type);
	return lost_locks.has(record->bytes());
}

bool RecoveryState::needs_lost_lock(const p9::Summary &request) const
{
	return !is_harmless(request) &&
	       (may_be_lost(request.fid, request.type) ||
		may_be_lost(request.second_fid, request.type));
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

Error RecoveryState::note_sync(u32 fid, const Sent &sent)
{
	FidRecord *record = find_open(fid);

	if (!record)
		return Error::none;

	const Error error = unsynced.note_sync(record->file_id(), sent.writes);

	return take(record->unreported).sync ? Error::data_lost : error;
}

Error RecoveryState::note_write(u32 fid, const Sent &sent)
{
	FidRecord *record = find_open(fid);
	Error error = Error::none;

	if (!record)
		return Error::none;
	if (!record->syncs_writes) {
		error = unsynced.note_write(record->file_id());
		note_shortage(error);
		if (sent.losses != state.losses()) {
			unsynced.note_loss(record->file_id());
			record->unreported = { true, true };
		}
	}
	return take(record->unreported.write) || error == Error::data_lost ?
		       Error::data_lost :
		       Error::none;
}

} // namespace p9rdma
