// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
#include "program.hpp"

namespace exp_rcv
{

namespace
{

/* What a group is to be sent. Fillers, but for the entries that are new. */
using Words = u64[group_size];

static_assert(filler_word == 0);

int map_set(exp_rcv_chip *chip, page *first, const PageSet &set,
	    exp_rcv_memory &memory)
{
	memory.first = first;
	memory.scatter = set.scatter.get();
	memory.pages = set.pages;
	if (const int error = exp_rcv_map(chip, &memory))
		return error;
	if (entry_can_hold(memory.dma, memory.pages)) [[likely]]
		return 0;
	exp_rcv_unmap(chip, &memory);
	return -RDMAXX_EFAULT;
}

/* Takes back the entries that @words was to program, which hold @set onward. */
[[RDMAXX_COLD]] void undo(exp_rcv_chip *chip, tid_group &group,
			  const Words &words, PageSet *set)
{
	for (Entry &entry : group.entries) {
		if (words[entry.index % group_size] == filler_word)
			continue;
		exp_rcv_unmap(chip, &entry.memory);
		(set++)->scatter.reset(entry.memory.scatter);
		entry.watch = nullptr;
		entry.live = false;
	}
}

/* With nothing in between, since any locked instruction would split the line. */
void write_group(const Context &context, const tid_group &group,
		 const Words &words)
{
	const u32 base = context.geometry.base + group.number * group_size;

	for (u32 slot = 0; slot < group_size; slot += quad_size) {
		exp_rcv_write_quad(context.chip, base + slot, words + slot);
		exp_rcv_fence();
	}
}

} // namespace

int program_rcvarray(hfi1_filedata *fd, tid_user_buf *tbuf, tid_group *grp,
		     u16 count, u32 *tidlist, unsigned int *tididx,
		     unsigned int *pmapped)
{
	if (count > group_size || *tididx > tbuf->sets.size())
		return -RDMAXX_EINVAL;

	Context &context = fd->context();
	const u32 room = min<u32>(count, group_size - grp->used);
	const Span<PageSet> sets(tbuf->sets.data() + *tididx,
				 min<u32>(room, tbuf->sets.size() - *tididx));
	Entry *entry = grp->entries;
	u32 *tid = tidlist + *tididx;
	u32 pages = 0;
	Words words{};

	for (PageSet &set : sets) {
		while (entry->watch)
			entry++;
		if (const int error = map_set(context.chip,
					      tbuf->pages.data()[set.first],
					      set, entry->memory)) {
			undo(context.chip, *grp, words, sets.data());
			return error;
		}

		const u32 index = entry->index, size = entry->memory.pages;

		words[index % group_size] = entry_word(entry->memory.dma, size);
		*tid++ = tid_word(index, size);
		pages += size;
		(void)set.scatter.leak(); /* to the entry */
		entry->watch = &tbuf->watch;
		entry->first_page = set.first;
		entry->live = true;
		entry++;
	}
	write_group(context, *grp, words);

	context.occupy(*grp, sets.size());
	fd->add_entries(sets.size(), pages);
	tbuf->watch.entries += sets.size();
	tbuf->watch.groups.add(grp->number);
	tbuf->programmed += pages;
	*tididx += sets.size();
	*pmapped = pages;
	return static_cast<int>(sets.size());
}

} // namespace exp_rcv
