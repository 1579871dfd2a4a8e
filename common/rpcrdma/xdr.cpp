// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
#include "xdr.hpp"

namespace rdmaxx::rpcrdma
{
namespace
{

/* What @rest has of the next @size bytes. It is left with what follows them. */
Range take_part(Range &rest, u32 size)
{
	const u32 skipped = min(rest.offset, size);
	const Range part = { skipped, min(rest.length, size - skipped) };

	rest.offset -= part.offset;
	rest.length -= part.length;
	return part;
}

rdmaxx_kvec take_part(Range &rest, const rdmaxx_kvec &kvec)
{
	const Range part = take_part(rest, kvec.iov_len);

	return { kvec.iov_base + part.offset, part.length };
}

} // namespace

Result<xdr_buf> subsegment(const xdr_buf &xdr, Range range)
{
	xdr_buf part{};

	part.len = part.buflen = range.length;
	part.head = take_part(range, xdr.head);

	const Range paged = take_part(range, xdr.page_len);
	const u32 start = xdr.page_base + paged.offset;

	part.pages = xdr.pages + start / RDMAXX_PAGE_SIZE;
	part.page_base = start % RDMAXX_PAGE_SIZE;
	part.page_len = paged.length;
	part.tail = take_part(range, xdr.tail);
	if (range.offset || range.length)
		return broken();
	return part;
}

} // namespace rdmaxx::rpcrdma
