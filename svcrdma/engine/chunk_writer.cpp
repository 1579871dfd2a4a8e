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

Error ChunkWriter::append(const xdr_buf *xdr, Range range)
{
	if (!range.length ||
	    !svcrdma_xdr_write(xdr, range.offset, range.length, this))
		return Error::none;
	return error_ != Error::none ? error_ : broken();
}

Error ChunkWriter::append_parts(const svcrdma_message &parts)
{
	const u32 page_end = parts.page_base + parts.page_len;
	const Span<page *> pages(parts.pages, divide_up(page_end, page_size));
	ConstBytes head(parts.head, parts.head_len);
	ConstBytes tail(parts.tail, parts.tail_len);
	u32 page_at = parts.page_base;
	u32 left = length_of(parts);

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

int svc_rdma_xb_write(const xdr_buf *xdr, void *data)
{
	auto *writer = static_cast<svcrdma::ChunkWriter *>(data);
	svcrdma_message parts;

	svcrdma_xdr_parts(xdr, &parts);
	writer->error_ = writer->append_parts(parts);
	return to_errno(writer->error_);
}
