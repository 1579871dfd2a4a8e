// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
#include "user_buf.hpp"

namespace exp_rcv
{

Error Scratch::init(u32 entries)
{
	pages = TRY(Array<page *>::make(entries));
	sets = TRY(Array<PageSet>::make(entries));
	tids = TRY(Array<u32>::make(entries));
	return Error::none;
}

tid_user_buf::~tid_user_buf()
{
	if (programmed == charged_)
		return;
	for (PageSet &set : sets)
		set.scatter.reset();
	exp_rcv_unpin_unused(pages.data() + programmed,
			     pages.size() - programmed);
	exp_rcv_uncharge(watch.mm, charged_ - programmed);
}

Error tid_user_buf::pin(u32 count)
{
	const auto room = TRY(scratch_.pages.span().slice(0, count));

	if (!exp_rcv_charge(count))
		return Error::pin_limit;
	charged_ = count;

	const int pinned = exp_rcv_pin(watch.address, count, room.data());

	if (pinned <= 0)
		return user_memory_error(pinned);
	pages = TRY(room.slice(0, pinned));
	return Error::none;
}

Error tid_user_buf::find_sets(const exp_rcv_geometry &geometry, u32 most)
{
	const auto room = TRY(scratch_.sets.span().slice(0, most));
	u32 first = 0;

	for (PageSet &set : room) {
		if (first == pages.size())
			break;

		page **rest = pages.data() + first;
		const u32 longest = 1U << log2(min<u32>(pages.size() - first,
							geometry.max_pages));
		const u32 adjacent = exp_rcv_adjacent(rest, longest);

		set.first = first;
		set.pages = geometry.merges ? longest : 1U << log2(adjacent);
		if (adjacent < set.pages) {
			set.scatter.reset(
				exp_rcv_scatter_create(rest, set.pages));
			if (!set.scatter)
				return Error::no_memory;
		}
		first += set.pages;
		sets = { room.data(), sets.size() + 1 };
	}
	return Error::none;
}

} // namespace exp_rcv
