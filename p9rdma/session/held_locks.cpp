// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
#include "held_locks.hpp"

namespace p9rdma
{
namespace
{

template <typename T, typename Unwanted>
void remove_if(BoxList<T> &list, Unwanted unwanted)
{
	BoxList<T> kept;

	while (Box<T> item = list.pop_front()) {
		if (!unwanted(*item))
			kept.push_front(move(item));
	}
	while (!kept.empty())
		list.push_front(kept.pop_front());
}

bool have_one_owner(const LockRange &a, const LockRange &b)
{
	return a.file == b.file && a.owner == b.owner;
}

bool lies_within(const LockRange &part, const LockRange &whole)
{
	return have_one_owner(part, whole) && part.first >= whole.first &&
	       part.last <= whole.last;
}

} // namespace

LockRange LockRange::of(u32 fid, const p9::FileLock &lock, u64 file)
{
	return { file,
		 lock.start,
		 lock.length ? lock.start + lock.length - 1 : last_offset,
		 fid,
		 lock.process,
		 lock.type };
}

bool HeldLocks::Key::operator<(const Key &other) const
{
	if (file != other.file)
		return file < other.file;
	return owner != other.owner ? owner < other.owner : last < other.last;
}

/* The first lock of @range's owner that has a byte from @first to @last. */
HeldLocks::Entry *HeldLocks::find(const LockRange &range, u64 first,
				  u64 last) const
{
	Entry *entry = held_.find_from(Key{ range.file, range.owner, first });

	return entry && first <= last && have_one_owner(entry->range, range) &&
			       entry->range.first <= last ?
		       entry :
		       nullptr;
}

HeldLocks::Entry *HeldLocks::after(const LockRange &range) const
{
	return held_.find_from(Key{ range.file, range.owner, range.last + 1 });
}

bool HeldLocks::has_any_on(u64 file) const
{
	const Entry *first = held_.find_from(Key{ file, 0, 0 });

	return first && first->range.file == file;
}

const LockRange *HeldLocks::next_delegated(u64 file) const
{
	for (const Entry *at = held_.find_from(Key{ file, 0, 0 });
	     at && at->range.file == file; at = after(at->range)) {
		if (at->instance == delegated)
			return &at->range;
	}
	return nullptr;
}

bool HeldLocks::is_delegated(const LockRange &range) const
{
	const Entry *entry = find(range, range.first, range.last);

	return entry && entry->instance == delegated;
}

/* As POSIX has it: an owner's new lock replaces, splits or joins its others. */
Error HeldLocks::set(const LockRange &range, u64 instance)
{
	LockRange top = range;
	u64 from = top.first ? top.first - 1 : 0;

	while (Entry *entry = find(top, from, range.last + 1)) {
		LockRange &old = entry->range;
		Entry rest = *entry;

		from = old.last + 1;
		if (old.type == top.type && old.fid == top.fid) {
			top.first = min(top.first, old.first);
			top.last = max(top.last, old.last);
		}
		if (lies_within(old, top)) {
			held_.erase(*entry);
		} else if (old.first < top.first) {
			old.last = top.first - 1;
			rest.range.first = top.last + 1;
			if (rest.range.last > top.last)
				CHECK(held_.add(rest));
		} else {
			old.first = top.last + 1;
		}
	}
	return top.type == p9::FileLock::unlocked ?
		       Error::none :
		       held_.add({ top, instance });
}

Error HeldLocks::defer_through(const LockRange &range, u32 fid)
{
	Box<Deferred> unlock = TRY(make_box<Deferred>());

	unlock->range = range;
	unlock->range.fid = fid;
	deferred_.push_back(move(unlock));
	return Error::none;
}

/* Also through each fid that took a lock, as the caller's may be closed first. */
Error HeldLocks::defer(const LockRange &range)
{
	u64 from = range.first;
	u32 fid = range.fid;

	CHECK(defer_through(range, fid));
	while (const Entry *entry = find(range, from, range.last)) {
		if (entry->range.fid != fid)
			CHECK(defer_through(range, entry->range.fid));
		fid = entry->range.fid;
		from = entry->range.last + 1;
	}
	return Error::none;
}

void HeldLocks::forget(u64 file, u32 fid)
{
	remove_if(deferred_, [&](const Deferred &unlock) {
		return unlock.range.fid == fid;
	});
	for (const Entry *at = held_.find_from(Key{ file, 0, 0 });
	     at && at->range.file == file;) {
		const Entry *next = after(at->range);

		if (at->range.fid == fid)
			held_.erase(*at);
		at = next;
	}
}

const LockRange *HeldLocks::next_to_reclaim(const LockRange &from,
					    u64 instance) const
{
	constexpr u64 beyond = ~0ULL;
	Key key = { from.file, from.owner, from.last + 1 };

	for (;;) {
		const Entry *at = held_.find_below(key);

		if (at && at->range.file == key.file &&
		    at->range.owner == key.owner) {
			if (at->instance != instance)
				return &at->range;
			key = at->key();
			continue;
		}
		at = held_.find_from(Key{ key.file, key.owner, beyond });
		if (!at)
			return nullptr;
		key = { at->range.file, at->range.owner, beyond };
	}
}

void HeldLocks::note_reclaimed(const LockRange &range, u64 instance)
{
	if (Entry *entry = find(range, range.first, range.last))
		entry->instance = instance;
}

const LockRange *HeldLocks::next_deferred() const
{
	return deferred_.empty() ? nullptr : &deferred_.front()->range;
}

Error HeldLocks::note_unlocked(const LockRange &range)
{
	remove_if(deferred_, [&](const Deferred &unlock) {
		return lies_within(unlock.range, range);
	});
	return set(range, 0);
}

} // namespace p9rdma
