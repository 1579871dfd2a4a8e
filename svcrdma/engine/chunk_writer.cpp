// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
#include "chunk_writer.hpp"

namespace svcrdma
{
namespace
{

/* Takes up to @length bytes off the front of @memory. */
Error add_from(RdmaBuilder &builder, ConstBytes &memory, u32 &length)
{
	const u32 part = min<size_t>(length, memory.size());

	if (!part)
		return Error::none;
	length -= part;
	return builder.add_memory(TRY(memory.take_front(part)));
}

} // namespace

Error ChunkWriter::append(const xdr_buf &xdr, Range range)
{
	if (!range.length)
		return Error::none;

	const xdr_buf part = TRY(subsegment(xdr, range));

	return svc_rdma_xb_write(&part, this) ? error_ : Error::none;
}

Error ChunkWriter::append_all(const xdr_buf &xdr)
{
	const u32 page_end = xdr.page_base + xdr.page_len;
	const Span<page *> pages(xdr.pages, divide_up(page_end, page_size));
	ConstBytes head(xdr.head.iov_base, xdr.head.iov_len);
	ConstBytes tail(xdr.tail.iov_base, xdr.tail.iov_len);
	u32 page_at = xdr.page_base;
	u32 left = length_of(xdr);

	if (left > room_)
		return Error::chunk_too_small;
	room_ -= left;
	while (left) {
		const Segment segment = TRY(cursor_.take(left));
		u32 length = segment.length;

		left -= length;
		CHECK(builder_.aim(segment));
		CHECK(add_from(builder_, head, length));
		if (const u32 part = min(length, page_end - page_at)) {
			CHECK(builder_.add_pages(pages, page_at, part));
			page_at += part;
			length -= part;
		}
		CHECK(add_from(builder_, tail, length));
	}
	return builder_.flush();
}

} // namespace svcrdma

/* Not inlined, so that a tracer finds it on the live path. */
[[gnu::flatten, gnu::noinline]] int svc_rdma_xb_write(const xdr_buf *xdr,
						      void *data)
{
	auto *writer = static_cast<svcrdma::ChunkWriter *>(data);

	writer->error_ = writer->append_all(*xdr);
	return rdmaxx::to_errno(writer->error_);
}
