// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
#include "hfi1_fake.hpp"

using namespace exp_rcv;

namespace
{

Fake *fake;
char first_process;

/* A page's address, and that of a table of them, is its frame and its index. */
constexpr size_t per_frame = 4096;

template <typename T> T *address_of(u32 index)
{
	// NOLINTNEXTLINE(performance-no-int-to-ptr): never followed
	return reinterpret_cast<T *>(fake->pages[index].frame * per_frame +
				     index);
}

u32 index_of(const void *page)
{
	return reinterpret_cast<size_t>(page) % per_frame;
}

u64 dma_of(u64 word)
{
	return (word & 0xfffffffff) << 12;
}

u32 pages_of(u64 word)
{
	const u32 code = word >> 36 & 0xf;

	return code ? 1U << (code - 1) : 0;
}

Span<Fake::Mapping> mappings()
{
	return { fake->mappings, fake->mapped };
}

void note(char what)
{
	if (fake->logged < sizeof(fake->log) - 1)
		fake->log[fake->logged++] = what;
}

/* For what may fault, reclaim, or wait for a notification. */
void expect_unlocked()
{
	EXPECT_FALSE(fake->locked);
}

void unpin(u32 index)
{
	EXPECT_TRUE(fake->pages[index].pins);
	fake->pages[index].pins--;
	fake->pins--;
}

/* Each mapping of those pages must still have a pin of its own. */
void expect_pinned(u32 index)
{
	u32 users = 0;

	for (const Fake::Mapping &mapping : mappings())
		users += index - mapping.first < mapping.pages;
	EXPECT_TRUE(users <= fake->pages[index].pins);
}

} // namespace

Fake::Fake() : mm(reinterpret_cast<mm_struct *>(&first_process))
{
	fake = this;
	lay_out(1);
}

Fake::~Fake()
{
	while (file_count_)
		exp_rcv_file_destroy(files_[--file_count_]);
	if (context)
		exp_rcv_context_destroy(context);
	EXPECT_EQ(valid_entries(), 0);
	EXPECT_EQ(mapped | charged | pins | scatters, 0);
	EXPECT_EQ(noted.entries | noted.pages | noted.memory, 0);
	for (const exp_rcv_notifier &notifier : notifiers)
		EXPECT_FALSE(notifier.watch);
}

bool Fake::open(u32 entries, bool iommu, u32 longest)
{
	const exp_rcv_geometry geometry = { base, entries, longest,
					    per_frame + 1, iommu };

	if (!exp_rcv_context_create(nullptr, &geometry, &context))
		file = add_file(entries);
	return file;
}

File *Fake::add_file(u32 quota, bool caching)
{
	File **added = &files_[file_count_];

	file_count_ +=
		!exp_rcv_file_create(nullptr, context, quota, caching, added);
	return *added;
}

void Fake::lay_out(u32 run)
{
	for (u32 i = 0; i < max_pages; i++)
		pages[i].frame = 1001 + i + i / run;
}

void Fake::unmap(u32 first, u32 count)
{
	const u64 start = address + u64{ first } * page_size;
	const u64 end = start + u64{ count } * page_size;

	for (const exp_rcv_notifier &each : notifiers)
		if (each.watch && each.mm == mm && each.start < end &&
		    start < each.end)
			exp_rcv_unmapping(each.watch, start, end);
}

void Fake::remap(u32 replaced)
{
	replacing = replaced;
	for (const exp_rcv_notifier &each : notifiers)
		if (each.watch && each.mm == mm)
			exp_rcv_remapping(each.watch);
}

void Fake::exit()
{
	for (const exp_rcv_notifier &each : notifiers)
		if (each.watch && each.mm == mm)
			exp_rcv_exiting(each.watch);
}

int Fake::update(File *through, u32 first, u32 count, u32 at)
{
	done = { address + u64{ first } * page_size, good_tidlist + at, 0,
		 count * page_size };
	return -exp_rcv_update(through, &done);
}

int Fake::free(File *through, u32 at, u32 count)
{
	return -exp_rcv_free(through, good_tidlist + at, count);
}

bool Fake::covers(u32 at, u32 count, u32 first, u32 length) const
{
	u32 next = first;

	for (const u32 tid : Span(user_tids + at, count)) {
		const u32 half = tid >> 20 & 3;
		const u64 word =
			slots[base + (tid >> 22) * 2 + half / 2].stored;
		bool found = false;

		for (const Mapping &mapping : Span(mappings, mapped))
			found |= mapping.dma == dma_of(word) &&
				 mapping.first == next &&
				 mapping.pages == pages_of(word);
		if (!found || half % 3 == 0 ||
		    (tid & 0xfffff) != pages_of(word))
			return false;
		next += pages_of(word);
	}
	return next == first + length;
}

u32 Fake::valid_entries() const
{
	u32 valid = 0;

	for (const Slot &slot : slots)
		valid += pages_of(slot.stored) != 0;
	return valid;
}

bool Fake::fails()
{
	return fail_in && !--fail_in;
}

bool Fake::wrote(const char *want)
{
	const u32 length = take(logged);
	u32 same = 0;

	while (same < length && log[same] == want[same])
		same++;
	return same == length && !want[same];
}

void exp_rcv_lock(exp_rcv_chip *)
{
	expect_unlocked();
	fake->locked = true;
}

void exp_rcv_unlock(exp_rcv_chip *)
{
	EXPECT_EQ(fake->unfenced, 0);
	fake->locked = false;
}

void exp_rcv_write(exp_rcv_chip *, u32 index, u64 word)
{
	ASSERT_TRUE(index - Fake::base < fake->context->geometry.count);
	EXPECT_TRUE(fake->locked);
	EXPECT_TRUE(!fake->unfenced++ || fake->unfenced_quad == index / 4);
	fake->unfenced_quad = index / 4;
	note(word >> 63 == 0 ? 'f' : pages_of(word) ? 'E' : 'C');
	if (word >> 63 == 0)
		return;

	Fake::Slot &slot = fake->slots[index];

	EXPECT_TRUE(!pages_of(word) != !pages_of(slot.stored));
	slot.stored = word;
	/* The worst case: an entry takes effect at once, and a clear does not. */
	if (pages_of(word))
		slot.seen = word;
}

void exp_rcv_write_quad(exp_rcv_chip *chip, u32 index, const u64 *words)
{
	for (u32 i = 0; i < 4; i++)
		exp_rcv_write(chip, index + i, words[i]);
}

void exp_rcv_fence()
{
	note('|');
	fake->unfenced = 0;
}

void exp_rcv_flush(exp_rcv_chip *)
{
	note('!');
	EXPECT_EQ(fake->unfenced, 0);
	for (Fake::Slot &slot :
	     Span(fake->slots + Fake::base, fake->context->geometry.count))
		slot.seen = slot.stored;
}

/* Every mapping gets an address of its own, even with no IOMMU. */
int exp_rcv_map(exp_rcv_chip *, exp_rcv_memory *memory)
{
	const u32 first = index_of(memory->first);
	bool adjacent = true;

	if (fake->fails())
		return fake->map_error;
	for (u32 i = 0; i < memory->pages; i++)
		adjacent &= fake->pages[first + i].frame ==
			    fake->pages[first].frame + i;
	EXPECT_TRUE(adjacent ? !memory->scatter :
			       fake->context->geometry.merges &&
				       index_of(memory->scatter) == first);
	EXPECT_TRUE(memory->pages <= fake->context->geometry.max_pages);

	memory->dma = fake->next_iova + fake->dma_offset;
	fake->next_iova += u64{ memory->pages } * page_size;
	fake->mappings[fake->mapped++] = { memory->dma, first, memory->pages };
	expect_pinned(first + memory->pages - 1);
	return 0;
}

void exp_rcv_unmap(exp_rcv_chip *, const exp_rcv_memory *memory)
{
	bool reachable = false, found = false;

	for (const Fake::Slot &slot :
	     Span(fake->slots + Fake::base, fake->context->geometry.count))
		reachable |= dma_of(slot.seen) == memory->dma;
	EXPECT_FALSE(reachable);
	for (Fake::Mapping &mapping : mappings()) {
		found = mapping.dma == memory->dma &&
			mapping.pages == memory->pages;
		if (found) {
			mapping = fake->mappings[--fake->mapped];
			break;
		}
	}
	EXPECT_TRUE(found);
}

mm_struct *exp_rcv_current_mm()
{
	return fake->mm;
}

int exp_rcv_notifier_add(exp_rcv_watch *watch, u64 address, u64 length,
			 exp_rcv_notifier **added)
{
	expect_unlocked();
	if (fake->fails())
		return -RDMAXX_ENOMEM;
	for (exp_rcv_notifier &notifier : fake->notifiers) {
		if (notifier.watch)
			continue;
		notifier = { watch, fake->mm, address, address + length };
		*added = &notifier;
		return 0;
	}
	return -RDMAXX_ENOMEM;
}

void exp_rcv_notifier_remove(exp_rcv_notifier *notifier)
{
	expect_unlocked();
	notifier->watch = nullptr;
}

bool exp_rcv_charge(u32 pages)
{
	if (fake->fails() || fake->charged + pages > fake->lockable)
		return false;
	fake->charged += pages;
	return true;
}

void exp_rcv_uncharge(mm_struct *mm, u32 pages)
{
	bool kept = false;

	for (const exp_rcv_notifier &notifier : fake->notifiers)
		kept |= notifier.watch && notifier.mm == mm;
	EXPECT_TRUE(kept);
	fake->charged -= pages;
}

void exp_rcv_notifier_wait(exp_rcv_notifier *)
{
	expect_unlocked();
	fake->replaced = fake->replacing;
}

bool exp_rcv_is_mapped(u64 address, const exp_rcv_memory *memory)
{
	const u32 first = index_of(memory->first);

	EXPECT_EQ(address, Fake::address + u64{ first } * page_size);
	return fake->replaced - first >= memory->pages;
}

int exp_rcv_pin(exp_rcv_notifier *, u64 address, u32 count, page **pages)
{
	const u32 first = (address - Fake::address) / page_size;
	u32 pinned = 0;

	expect_unlocked();
	if (fake->fails())
		return -RDMAXX_EINTR;
	for (; pinned < count && first + pinned < Fake::max_pages &&
	       fake->pages[first + pinned].frame;
	     pinned++) {
		fake->pages[first + pinned].pins++;
		pages[pinned] = address_of<page>(first + pinned);
	}
	fake->pins += pinned;
	if (fake->unmap_while_pinning)
		fake->unmap(first, 1);
	return pinned ? static_cast<int>(pinned) : -RDMAXX_EFAULT;
}

void exp_rcv_unpin_unused(page **pages, u32 count)
{
	for (const page *each : Span(pages, count))
		unpin(index_of(each));
	if (count)
		expect_pinned(index_of(pages[0]));
}

void exp_rcv_unpin(const exp_rcv_memory *memory)
{
	for (u32 i = 0; i < memory->pages; i++)
		unpin(index_of(memory->first) + i);
	expect_pinned(index_of(memory->first));
	fake->scatters -= memory->scatter != nullptr;
}

sg_table *exp_rcv_scatter_create(page **pages, u32)
{
	expect_unlocked();
	if (fake->fails())
		return nullptr;
	fake->scatters++;
	return address_of<sg_table>(index_of(pages[0]));
}

void exp_rcv_scatter_destroy(sg_table *)
{
	fake->scatters--;
}

/* A tidlist is good_tidlist plus an index into user_tids. */
bool exp_rcv_get_tids(u32 *tids, u64 tidlist, u32 count)
{
	expect_unlocked();
	if (fake->fails())
		return false;
	for (u32 i = 0; i < count; i++)
		tids[i] = fake->user_tids[tidlist - Fake::good_tidlist + i];
	return true;
}

bool exp_rcv_put_tids(u64 tidlist, const u32 *tids, u32 count)
{
	expect_unlocked();
	if (fake->fails())
		return false;
	for (u32 i = 0; i < count; i++)
		fake->user_tids[tidlist - Fake::good_tidlist + i] = tids[i];
	return true;
}

void exp_rcv_note_programmed(exp_rcv_chip *, u64, u32 entries, u32 pages,
			     bool partial)
{
	fake->noted.entries += entries;
	fake->noted.pages += pages;
	fake->noted.partial = partial;
}

void exp_rcv_note_invalidated(exp_rcv_chip *, u64, u32, u32 pages)
{
	fake->noted.pages -= pages;
}

void exp_rcv_note_freed(exp_rcv_chip *, u32 entries, u32 pages)
{
	fake->noted.entries -= entries;
	fake->noted.pages -= pages;
}

void exp_rcv_note_memory(exp_rcv_chip *, s64 change)
{
	fake->noted.memory += change;
}

void exp_rcv_note_error(exp_rcv_chip *, rdmaxx_error)
{
	fake->noted.errors++;
}

bool exp_rcv_may_pin(hfi1_exp_rcv *, u32 held, u32 more)
{
	return held + more <= fake->allowed;
}

void exp_rcv_set_event(hfi1_exp_rcv *, bool pending)
{
	EXPECT_TRUE(fake->locked || pending);
	if (!pending && take(fake->remap_while_reading))
		fake->remap(0);
	fake->event = pending;
}
