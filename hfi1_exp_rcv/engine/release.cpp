// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/* Every way that an entry ends: free, unmap, exit and close. */
#include "file.hpp"

using namespace exp_rcv;

namespace
{

/* Clears the live entries, and waits until the chip knows. Counts their pages. */
u32 clear_in_chip(const Context &context, const List<Entry> &batch)
{
	exp_rcv_chip *const chip = context.chip;
	const u32 base = context.geometry.base;
	u32 pages = 0, quad = 0;

	for (const Entry *entry = batch.front(); entry; entry = entry->next) {
		if (!entry->live)
			continue;

		const u32 index = base + entry->index;

		if (index / quad_size != quad && pages)
			exp_rcv_fence();
		quad = index / quad_size;
		pages += entry->memory.pages;
		exp_rcv_write(chip, index, cleared_word);
	}
	if (pages) {
		exp_rcv_fence();
		exp_rcv_flush(chip);
	}
	return pages;
}

/* Calls @visit with each live entry of @watch, and its address in the process. */
template <typename Visit>
void for_each_live(const Context &context, const Watch &watch, Visit visit)
{
	watch.groups.for_each([&](u32 number) {
		for (Entry &entry : context.group(number)->entries) {
			if (entry.watch == &watch && entry.live)
				visit(entry,
				      watch.address + u64{ entry.first_page } *
							      page_size);
		}
	});
}

bool take_flag(bool &flag)
{
	return __atomic_exchange_n(&flag, false, __ATOMIC_SEQ_CST);
}

} // namespace

/*
 * The one place where an entry lets go of memory: clear, unmap, then unpin.
 * Returns how many pages that was.
 */
u32 File::retire(const Batch &batch)
{
	exp_rcv_chip *const chip = context_->chip;
	const u32 total = clear_in_chip(*context_, batch);

	set_pinned(pinned_ - total);
	for (Entry *entry = batch.front(); entry;) {
		const Watch *watch = entry->watch;
		u32 pages = 0;

		for (; entry && entry->watch == watch; entry = entry->next) {
			if (!take(entry->live))
				continue;
			exp_rcv_unmap(chip, &entry->memory);
			exp_rcv_unpin(&entry->memory);
			pages += entry->memory.pages;
		}
		exp_rcv_uncharge(watch->mm, pages);
	}
	return total;
}

void File::release(const Batch &batch, FreeList &to_free)
{
	Context &context = *context_;
	const u32 before = held_, pages = retire(batch);

	for (Entry *entry = batch.front(); entry; entry = entry->next) {
		if (!--entry->watch->entries)
			to_free.push_front(Box<Watch>(entry->watch));
		/* A late report could name this entry's next buffer. */
		if (take(entry->listed))
			unreported_.remove(entry->index);
		entry->batched = false;
		context.vacate(*entry);
		held_--;
	}
	exp_rcv_note_freed(context.chip, before - held_, pages);
}

/* A child shares the file, but may free only what is its own or orphaned. */
inline Result<Entry *> File::find(u32 tid, const mm_struct *mm) const
{
	const u32 index = TRY(tid_index(tid));
	tid_group *group = context_->group(index / group_size);

	if (!group)
		return Error::tid_malformed;

	Entry &entry = group->entries[index % group_size];
	const Watch *watch = entry.watch;

	if (!watch || watch->file != this || entry.batched ||
	    (watch->mm != mm && !watch->exited))
		return Error::tid_not_held;
	return &entry;
}

Error File::free_tids(Span<const u32> tids)
{
	const mm_struct *mm = exp_rcv_current_mm();
	FreeList to_free;
	const Context::Guard guard(*context_);
	Batch batch;

	for (const u32 tid : tids) {
		auto found = find(tid, mm);

		if (found.error() != Error::none) {
			while (Entry *entry = batch.pop_front())
				entry->batched = false;
			return found.error();
		}

		Entry *entry = found.value();

		entry->batched = true;
		batch.push_back(entry);
	}
	release(batch, to_free);
	return Error::none;
}

Error File::free(u64 tidlist, u32 count)
{
	if (count > held_)
		return Error::tid_malformed;

	const auto tids = TRY(scratch_.tids.span().slice(0, count));

	if (!exp_rcv_get_tids(tids.data(), tidlist, count))
		return Error::bad_buffer;
	return free_tids(tids);
}

File::~exp_rcv_file()
{
	if (!held_)
		return;

	FreeList to_free;
	const Context::Guard guard(*context_);
	Batch batch;

	for (u32 n = 0; tid_group *group = context_->group(n); n++)
		for (Entry &entry : group->entries)
			if (entry.watch && entry.watch->file == this)
				batch.push_back(&entry);
	release(batch, to_free);
}

/* PSM2 must be told of an entry only once. */
void File::list(Entry &entry)
{
	if (!entry.listed)
		unreported_.add(entry.index);
	entry.listed = true;
}

/* Makes stale the entries of @watch that touch [start, end). */
void File::invalidate(Watch &watch, u64 start, u64 end)
{
	Batch batch;
	u32 entries = 0;

	for_each_live(*context_, watch, [&](Entry &entry, u64 from) {
		if (from < end &&
		    start < from + u64{ entry.memory.pages } * page_size) {
			batch.push_back(&entry);
			entries++;
		}
	});
	if (!entries)
		return;

	const u32 pages = retire(batch);

	exp_rcv_note_invalidated(context_->chip, watch.address, entries, pages);
	if (!caching_)
		return;
	while (Entry *entry = batch.pop_front())
		list(*entry);
	exp_rcv_set_event(handle_, true);
}

/* A user that could not be told keeps its entries, and loses no byte. */
void File::unmapping(Watch &watch, u64 start, u64 end)
{
	if (!caching_)
		return;

	const Context::Guard guard(*context_);

	watch.unmapped = true;
	invalidate(watch, start, end);
}

/* The file may live on in a child, so do not wait for it to be closed. */
void File::exiting(Watch &watch)
{
	const Context::Guard guard(*context_);

	watch.exited = true;
	invalidate(watch, 0, ~0ULL);
}

/*
 * Reclaim and migration come here with a page locked, which retire() locks under
 * the context's lock. So this takes none, and leaves the rest to list_remapped().
 */
void File::remapping(Watch &watch)
{
	if (!caching_ ||
	    __atomic_exchange_n(&watch.remapped, true, __ATOMIC_SEQ_CST))
		return;
	__atomic_store_n(&remapped_, true, __ATOMIC_SEQ_CST);
	exp_rcv_set_event(handle_, true);
}

/*
 * An entry whose pages the process has lost stays live, so that a receive under
 * way is not cut off, but the user is told not to use it again.
 */
void File::list_remapped()
{
	List<Watch> watches;

	if (!take_flag(remapped_))
		return;
	{
		const Context::Guard guard(*context_);

		for (u32 n = 0; tid_group *group = context_->group(n); n++)
			for (Entry &entry : group->entries)
				if (entry.watch && entry.watch->file == this &&
				    !entry.watch->queued &&
				    take_flag(entry.watch->remapped)) {
					entry.watch->queued = true;
					watches.push_back(entry.watch);
				}
	}
	while (Watch *watch = watches.pop_front()) {
		exp_rcv_notifier_wait(watch->notifier.get());

		const Context::Guard guard(*context_);

		watch->queued = false;
		for_each_live(*context_, *watch, [&](Entry &entry, u64 from) {
			if (watch->mm != exp_rcv_current_mm() ||
			    !exp_rcv_is_mapped(from, &entry.memory))
				list(entry);
		});
	}
}

Error File::read_invalid(u64 tidlist, u32 &count)
{
	u32 *const tids = scratch_.tids.span().data();
	u32 found = 0;

	list_remapped();
	{
		const Context::Guard guard(*context_);

		unreported_.for_each([&](u32 index) {
			tids[found++] = context_->group(index / group_size)
						->entries[index % group_size]
						.tid();
		});
	}
	if (!exp_rcv_put_tids(tidlist, tids, found))
		return Error::bad_buffer;
	count = found;

	/* More may have been unmapped meanwhile. Those stay to be read. */
	const Context::Guard guard(*context_);

	for (const u32 tid : Span(tids, found))
		unreported_.remove(tid_index(tid).value());
	if (!caching_)
		return Error::none;
	exp_rcv_set_event(handle_, unreported_.next(0) != unreported_.none);
	/* That may have undone what a remapping() has just done. */
	if (__atomic_load_n(&remapped_, __ATOMIC_SEQ_CST))
		exp_rcv_set_event(handle_, true);
	return Error::none;
}

void exp_rcv_file_destroy(File *file)
{
	destroy(file);
}

int exp_rcv_free(File *file, u64 tidlist, u32 count)
{
	return report(file->context().chip, file->free(tidlist, count));
}

int exp_rcv_read_invalid(File *file, u64 tidlist, u32 *count)
{
	return report(file->context().chip,
		      file->read_invalid(tidlist, *count));
}

void exp_rcv_unmapping(Watch *watch, u64 start, u64 end)
{
	watch->file->unmapping(*watch, start, end);
}

void exp_rcv_exiting(Watch *watch)
{
	watch->file->exiting(*watch);
}

void exp_rcv_remapping(Watch *watch)
{
	watch->file->remapping(*watch);
}
