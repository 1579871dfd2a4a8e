// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
#include "reply_pages.hpp"

namespace svcrdma
{
namespace
{

void wipe_if_in(const u8 *page, const rdmaxx_kvec &part)
{
	const size_t offset = reinterpret_cast<size_t>(part.iov_base) -
			      reinterpret_cast<size_t>(page);

	if (part.iov_len && fits(offset, part.iov_len, page_size))
		__builtin_memset(part.iov_base, 0, part.iov_len);
}

/* The first page has the head and the tail. An RDMA Write may be reading it. */
bool wipe_first(page *first, const xdr_buf &reply)
{
	if (rdmaxx_page_is_shared(first))
		return false;

	const u8 *address = rdmaxx_page_address(first);

	wipe_if_in(address, reply.head);
	wipe_if_in(address, reply.tail);
	return true;
}

bool makes_sense(const svcrdma_pages &thread, size_t saved)
{
	return thread.used && thread.used <= thread.count &&
	       saved < thread.count;
}

} // namespace

Error ReplyPages::hold(const svcrdma_pages &thread, u32 length)
{
	const u32 count =
		min(divide_up(length, page_size) + 1, thread.count - 1);
	const Span<page *> wanted =
		TRY(Span(thread.pages, thread.count).slice(1, count));

	if (count > pages_.span().size()) {
		pages_ = TRY(Array<page *>::make(count));
		pooled.set(sizeof(*this) + count * sizeof(void *));
	}
	count_ = count;
	__builtin_memcpy(pages().data(), wanted.data(), count * sizeof(void *));
	rdmaxx_pages_get(wanted.data(), count);
	return Error::none;
}

void ReplyPages::release(u32 kept)
{
	rdmaxx_pages_put(pages_.span().data() + kept, count_ - kept);
	count_ = kept;
}

Span<page *> ReplyPages::covered(const svcrdma_pages &thread) const
{
	if (!makes_sense(thread, count_))
		return {};
	return { thread.pages + 1, min(count_, thread.used - 1) };
}

void ReplyPages::settle(svcrdma_pages &thread, const xdr_buf &reply)
{
	const u32 kept = covered(thread).size();

	keep_clean_pages(thread, pages(), reply);
	release(kept);
}

void keep_clean_pages(svcrdma_pages &thread, Span<page *> saved,
		      const xdr_buf &reply)
{
	if (!makes_sense(thread, saved.size()))
		return;

	page **const used_end = thread.pages + thread.used;
	page **dirty_end = thread.pages + !wipe_first(*thread.pages, reply);
	page **slot = thread.pages + 1;

	for (page *&own : saved) {
		if (*slot != own)
			swap(*slot, own);
		else if (slot < used_end)
			swap(*slot, *dirty_end++);
		slot++;
	}
	for (; slot < used_end; slot++)
		swap(*slot, *dirty_end++);
	thread.used = dirty_end - thread.pages;
}

} // namespace svcrdma
