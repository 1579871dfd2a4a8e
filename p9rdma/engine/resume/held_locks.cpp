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

bool lies_within(const LockRange &part, const LockRange &whole)
{
	return part.file == whole.file && part.process == whole.process &&
	       part.first >= whole.first && part.last <= whole.last;
}

} // namespace

Error HeldLocks::add(Entries &entries, const LockRange &range, u64 instance)
{
	Box<Entry> entry = TRY(make_box<Entry>());

	entry->range = range;
	entry->instance = instance;
	entries.push_back(move(entry));
	return Error::none;
}

/* As POSIX has it: a process's new lock replaces, splits or joins its others. */
Error HeldLocks::overlay(Entries &entries, LockRange top, u64 instance)
{
	Entry split_off{};

	remove_if(entries, [&](Entry &entry) {
		LockRange &old = entry.range;

		if (old.process != top.process || old.first > top.last + 1 ||
		    top.first > old.last + 1)
			return false;
		if (old.type == top.type && old.fid == top.fid) {
			top.first = min(top.first, old.first);
			top.last = max(top.last, old.last);
		}
		if (lies_within(old, top))
			return true;
		if (old.first < top.first && old.last > top.last) {
			split_off = entry;
			split_off.range.first = top.last + 1;
		}
		if (old.first < top.first)
			old.last = top.first - 1;
		else
			old.first = top.last + 1;
		return false;
	});
	if (split_off.range.first)
		CHECK(add(entries, split_off.range, split_off.instance));
	return top.type == LockRequest::unlocked ? Error::none :
						   add(entries, top, instance);
}

Error HeldLocks::set(const LockRange &range, u64 instance)
{
	const bool unlocks = range.type == LockRequest::unlocked;
	Entries *entries = unlocks ? files_.find(range.file) :
				     files_.find_or_add(range.file);

	if (!entries)
		return unlocks ? Error::none : Error::no_memory;

	const Error error = overlay(*entries, range, instance);

	if (entries->empty())
		files_.erase(range.file);
	return error;
}

Error HeldLocks::defer(const LockRange &range)
{
	CHECK(add(deferred_, range, 0));
	return set(range, 0);
}

void HeldLocks::forget(u64 file, u32 fid)
{
	const auto is_its = [&](const Entry &entry) {
		return entry.range.fid == fid;
	};
	Entries *entries = empty() ? nullptr : files_.find(file);

	remove_if(deferred_, is_its);
	if (!entries)
		return;
	remove_if(*entries, is_its);
	if (entries->empty())
		files_.erase(file);
}

const LockRange *HeldLocks::next_to_reclaim(u64 &file, u64 instance) const
{
	while (const Entries *entries = files_.find_from(file)) {
		for (const Entry *at = entries->front(); at; at = at->next) {
			if (at->instance != instance)
				return &at->range;
		}
		if (!++file)
			break;
	}
	return nullptr;
}

void HeldLocks::note_reclaimed(const LockRange &range, u64 instance)
{
	const Entries *entries = files_.find(range.file);

	for (Entry *at = entries ? entries->front() : nullptr; at;
	     at = at->next) {
		if (lies_within(at->range, range))
			at->instance = instance;
	}
}

const LockRange *HeldLocks::next_deferred() const
{
	return deferred_.empty() ? nullptr : &deferred_.front()->range;
}

void HeldLocks::note_unlocked(const LockRange &range)
{
	remove_if(deferred_, [&](const Entry &entry) {
		return lies_within(entry.range, range);
	});
}

} // namespace p9rdma
