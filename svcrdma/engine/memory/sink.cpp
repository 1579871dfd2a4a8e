// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
#include "sink.hpp"

namespace svcrdma
{

Error Sink::reserve(u32 length, Wait wait)
{
	const u32 wanted = divide_up(length, page_size);

	if (wanted <= count_)
		return Error::none;
	if (wait == no_wait)
		return Error::no_memory;
	CHECK(make_slots(wanted));
	/* A run is one fragment for the device, but is not worth any reclaim. */
	while (count_ + 1 < wanted) {
		if (grow(min(wanted - count_, RDMAXX_RUN_PAGES),
			 rdmaxx_pages_try_alloc) != Error::none)
			break;
	}
	while (count_ < wanted)
		CHECK(grow(1, rdmaxx_pages_alloc));
	return Error::none;
}

[[gnu::noinline]] Error Sink::grow(u32 count,
				   bool (*allocate)(page **, u32, int))
{
	if (!allocate(TRY(pages_.span().slice(count_, count)).data(), count,
		      node_))
		return Error::no_memory;
	count_ += count;
	pooled.set(count_ * page_size);
	return Error::none;
}

Error Sink::write(u32 at, ConstBytes bytes)
{
	while (!bytes.empty()) {
		const u32 offset = at % page_size;
		const u32 length =
			min<size_t>(bytes.size(), page_size - offset);
		page *target = *TRY(pages().at(at / page_size));
		const ConstBytes piece = TRY(bytes.take_front(length));

		__builtin_memcpy(rdmaxx_page_address(target) + offset,
				 piece.data(), length);
		at += length;
	}
	return Error::none;
}

Error Sink::read(Bytes to) const
{
	Span<page *> from = pages();

	while (!to.empty()) {
		page *source = *TRY(from.pop_front());
		const Bytes piece =
			TRY(to.take_front(min<size_t>(to.size(), page_size)));

		__builtin_memcpy(piece.data(), rdmaxx_page_address(source),
				 piece.size());
	}
	return Error::none;
}

[[gnu::noinline]] Error Sink::make_slots(u32 count)
{
	if (count <= pages_.span().size())
		return Error::none;

	Array<page *> larger = TRY(Array<page *>::make(count));
	page **slot = larger.span().begin();

	for (page *held : pages())
		*slot++ = held;
	pages_ = move(larger);
	return Error::none;
}

} // namespace svcrdma
