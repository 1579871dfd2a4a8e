// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
#include "rdma_builder.hpp"

namespace svcrdma
{

Error RdmaBuilder::aim(const Segment &segment)
{
	CHECK(flush());
	remote_ = { segment.offset, segment.handle, is_read_ };
	return Error::none;
}

/* How much of @length one region takes, from @skip bytes into a page. */
u32 RdmaBuilder::region_part(u32 skip, u32 length) const
{
	/* It counts pages, however few fragments they make. */
	const u32 part = min(length, params_.read_fragments * page_size - skip);

	if (!params_.partial_pages_apart)
		return part;
	if (skip || part < page_size)
		return min(part, page_size - skip);
	return part - part % page_size;
}

Error RdmaBuilder::add_pages(Span<page *> pages, u32 offset, u32 length)
{
	const u32 most = is_read_ ? params_.read_fragments :
				    params_.write_fragments;
	const bool needs_region = is_read_ && params_.read_needs_region;

	while (length) {
		const u32 skip = offset % page_size;
		const u32 part = needs_region ? region_part(skip, length) :
						length;
		const Span<page *> slots = TRY(pages.slice(
			offset / page_size, divide_up(skip + part, page_size)));
		const rdmaxx_extent extent = { slots.data(), skip, part };

		if (!work_)
			work_ = TRY(pools_.get_rdma(wait_));

		const u32 taken = rdmaxx_rw_add(work_->rw.get(), &extent, most,
						!kept_.contains(slots));

		length_ += taken;
		offset += taken;
		length -= taken;
		if (length)
			CHECK(flush());
	}
	return Error::none;
}

Error RdmaBuilder::add_memory(ConstBytes bytes)
{
	while (!bytes.empty()) {
		const u8 *start = bytes.data();
		const u32 offset = reinterpret_cast<size_t>(start) % page_size;
		const u32 part = min<size_t>(bytes.size(), page_size - offset);
		page *holder[] = { rdmaxx_page_of(start) };

		CHECK(add_pages(holder, offset, part));
		CHECK(bytes.take_front(part).error());
	}
	return Error::none;
}

Error RdmaBuilder::flush()
{
	if (!work_)
		return Error::none;
	if (!rdmaxx_rw_map(work_->rw.get(), &remote_))
		return Error::dma_map;
	if (is_read_ && params_.read_needs_region)
		work_->slots++;
	work_->is_read = is_read_;
	count_++;
	last_ = work_.get();
	out_.push_back(move(work_));
	remote_.address += take(length_);
	return Error::none;
}

} // namespace svcrdma
