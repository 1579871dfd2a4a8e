// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
#include "program.hpp"

#include "burst.hpp"

namespace exp_rcv
{

namespace
{

int map_set(exp_rcv_chip *chip, const tid_user_buf &buffer, const PageSet &set,
	    exp_rcv_memory &memory)
{
	memory.first = buffer.pages.data()[set.first];
	memory.scatter = set.scatter.get();
	memory.pages = set.pages;
	if (const int error = exp_rcv_map(chip, &memory))
		return error;
	if (entry_can_hold(memory.dma, memory.pages))
		return 0;
	exp_rcv_unmap(chip, &memory);
	return -RDMAXX_EFAULT;
}

/* Maps each set into a free entry, and lists those in @chosen; or maps none. */
int map_sets(exp_rcv_chip *chip, const tid_user_buf &buffer, Span<PageSet> sets,
	     tid_group &group, Entry **chosen)
{
	Entry *entry = group.entries;
	u32 mapped = 0;

	for (const PageSet &set : sets) {
		while (entry->watch)
			entry++;
		if (const int error =
			    map_set(chip, buffer, set, entry->memory)) {
			while (mapped)
				exp_rcv_unmap(chip, &chosen[--mapped]->memory);
			return error;
		}
		chosen[mapped++] = entry++;
	}
	return 0;
}

/* With nothing in between, since any locked instruction would split the line. */
void write_group(const Context &context, const tid_group &group,
		 const u64 (&words)[group_size])
{
	const u32 base = context.geometry.base + group.number * group_size;
	Burst burst(context.chip);

#pragma GCC unroll 8
	for (u32 slot = 0; slot < group_size; slot++)
		burst.write(base + slot, words[slot]);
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
	Entry *chosen[group_size];

	if (const int error = map_sets(context.chip, *tbuf, sets, *grp, chosen))
		return error;

	static_assert(filler_word == 0);
	u64 words[group_size]{};
	u32 *tid = tidlist + *tididx;
	Entry **next = chosen;
	u32 pages = 0;

	for (PageSet &set : sets) {
		Entry &entry = **next++;

		entry.watch = &tbuf->watch;
		entry.memory.scatter = set.scatter.leak();
		entry.first_page = set.first;
		entry.live = true;
		words[entry.index % group_size] =
			entry_word(entry.memory.dma, set.pages);
		*tid++ = entry.tid();
		pages += set.pages;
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
