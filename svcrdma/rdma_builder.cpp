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

Error RdmaBuilder::add_pages(Span<page *> pages, u32 offset, u32 length)
{
	const u32 most = is_read_ ? terms_.read_fragments :
				    terms_.write_fragments;
	const u32 first = offset / page_size;

	offset %= page_size;
	pages = TRY(pages.slice(first, divide_up(offset + length, page_size)));
	for (; length; offset = 0) {
		const u32 count = min<size_t>(pages.size(), most - fragments_);
		const rdmaxx_extent extent = {
			TRY(pages.take_front(count)).data(), offset,
			min(length, count * page_size - offset)
		};

		if (!work_)
			work_ = TRY(supplies_.get_rdma());
		rdmaxx_rw_add(work_->rw.get(), &extent);
		length -= extent.length;
		length_ += extent.length;
		fragments_ += count;
		if (fragments_ == most)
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
	if (is_read_ && terms_.read_needs_region)
		work_->slots++;
	work_->is_read = is_read_;
	count_++;
	last_ = work_.get();
	out_.push_back(move(work_));
	remote_.address += take(length_);
	fragments_ = 0;
	return Error::none;
}

} // namespace svcrdma
