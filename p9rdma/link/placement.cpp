// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
#include "placement.hpp"

namespace p9rdma
{
namespace
{

constexpr u32 page_size = RDMAXX_PAGE_SIZE;

} // namespace

Placement::~Placement()
{
	clear();
}

Error Placement::prepare(p9rdma_mount *mount, rdmaxx_qp *qp, u32 max_pages)
{
	if (region.exists())
		return Error::none;
	mount_ = mount;
	pages_ = TRY(Array<page *>::make(max_pages));
	return region.create(qp, max_pages);
}

/*
 * The DMA API's own bounce buffers keep a whole page aligned, but not a part of
 * one, which would leave a gap in the region. So ours are mapped whole.
 */
Error Placement::map(bool server_reads)
{
	rdmaxx_extent extent = extent_;

	if (held_)
		extent.length = held_ * page_size;
	return region.map(extent, server_reads);
}

/* What the region can hold, from where the extent starts. */
u32 Placement::capacity() const
{
	return pages_.span().size() * page_size - extent_.offset;
}

/* Takes the caller's pages, as far as they run without a gap. */
void Placement::use_callers_pages(p9rdma_data *data, u32 length)
{
	const Span<page *> pages = pages_.span();

	extent_ = { .pages = pages.data(), .offset = 0, .length = 0 };
	p9rdma_data_pages(data, &extent_, length, pages.size());
	while (extent_.length && extent_.length < min(length, capacity())) {
		const u32 end = extent_.offset + extent_.length;
		const u32 used = end / page_size;
		rdmaxx_extent more = { pages.data() + used, 0, 0 };

		if (end % page_size)
			return;
		p9rdma_data_pages(data, &more, length - extent_.length,
				  pages.size() - used);
		if (more.offset || !more.length)
			return;
		extent_.length += more.length;
	}
}

bool Placement::gather(p9rdma_data *data, u32 length)
{
	use_callers_pages(data, length);
	if (extent_.length == min(length, capacity()))
		return true;
	extent_.offset = 0;
	extent_.length = min(length, capacity());
	return false;
}

/* A server may read the last page to its end, or not write what it claims to. */
Error Placement::bounce(p9rdma_data *data, bool server_reads)
{
	const u32 count = divide_up(extent_.length, page_size);

	extent_.offset = 0;
	for (page *&page : TRY(pages_.span().slice(0, count))) {
		if (!rdmaxx_pages_alloc(&page, 1, RDMAXX_ANY_NODE))
			return Error::no_memory;
		held_++;
		p9rdma_count(mount_, p9rdma_stat_memory_bytes, page_size);
		if (!server_reads || held_ == count)
			__builtin_memset(rdmaxx_page_address(page), 0,
					 page_size);
	}
	return server_reads ? copy(data, extent_.length) : Error::none;
}

bool Placement::keep_pages(bool is_callers)
{
	const u32 count = divide_up(extent_.offset + extent_.length, page_size);

	if (held_)
		return true;
	if (!is_callers || !p9rdma_pages_die_with_task(extent_.pages, count))
		return false;
	rdmaxx_pages_get(extent_.pages, count);
	held_ = count;
	p9rdma_count(mount_, p9rdma_stat_memory_bytes,
		     s64{ held_ } * page_size);
	return true;
}

Error Placement::copy(p9rdma_data *data, u32 length)
{
	for (page *page : TRY(pages_.span().slice(0, held_))) {
		const u32 part = min(length, page_size);

		if (!p9rdma_data_copy(data, rdmaxx_page_address(page), part))
			return Error::bad_buffer;
		length -= part;
	}
	return Error::none;
}

void Placement::clear()
{
	if (!held_)
		return;
	p9rdma_count(mount_, p9rdma_stat_memory_bytes,
		     -s64{ held_ } * page_size);
	for (page *page : Span(pages_.span().data(), take(held_)))
		rdmaxx_page_put(page);
}

} // namespace p9rdma
