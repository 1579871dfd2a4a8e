// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
#include "user_buf.hpp"

namespace exp_rcv
{

namespace
{

/* How many of @count pages, at least one, follow the first in memory. */
u32 count_adjacent(page *const *pages, u32 count, size_t stride)
{
	auto expected = reinterpret_cast<size_t>(pages[0]);
	u32 run = 1;

	while (run < count &&
	       reinterpret_cast<size_t>(pages[run]) == (expected += stride))
		run++;
	return run;
}

} // namespace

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

	const int pinned = exp_rcv_pin(watch.notifier.get(), watch.address,
				       count, room.data());

	if (pinned <= 0)
		return user_memory_error(pinned);
	pages = TRY(room.slice(0, pinned));
	return Error::none;
}

Error tid_user_buf::find_sets(exp_rcv_geometry geometry, u32 most)
{
	const auto room = TRY(scratch_.sets.span().slice(0, most));
	const Span<page *> all = pages;
	PageSet *set = room.begin();
	Error error = Error::none;

	for (u32 first = 0; first < all.size() && set != room.end(); set++) {
		page **rest = all.data() + first;
		const u32 longest =
			min<u32>(all.size() - first, geometry.max_pages);
		const u32 run =
			count_adjacent(rest, longest, geometry.page_stride);
		const u32 count = 1U << log2(geometry.merges ? longest : run);

		if (run < count) {
			set->scatter.reset(exp_rcv_scatter_create(rest, count));
			if (!set->scatter) {
				error = Error::no_memory;
				break;
			}
		}
		set->first = first;
		set->pages = count;
		first += count;
	}
	sets = Span(room.data(), set - room.begin());
	return error;
}

} // namespace exp_rcv
