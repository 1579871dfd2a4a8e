// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
#include "stream.hpp"

#include <cstring>

namespace p9rdmad
{

u64 Stream::queue(ConstBytes bytes)
{
	if (!bytes.empty())
		output_.push_back(bytes);
	return queued_ += bytes.size();
}

bool Stream::has_written(u64 position) const
{
	return written_ >= position;
}

bool Stream::has_output() const
{
	return !output_.empty();
}

std::span<iovec> Stream::output(std::span<iovec> vectors) const
{
	const size_t count = min(vectors.size(), output_.size());

	for (size_t i = 0; i < count; i++)
		vectors[i] = { const_cast<u8 *>(output_[i].data()),
			       output_[i].size() };
	return vectors.first(count);
}

void Stream::wrote(size_t length)
{
	written_ += length;
	while (length) {
		ConstBytes &first = output_.front();

		length -=
			must(first.take_front(min(length, first.size()))).size();
		if (first.empty())
			output_.pop_front();
	}
}

void Stream::drop_output()
{
	output_.clear();
}

Bytes Stream::input_room()
{
	if (!body_.empty())
		return body_;
	return { scratch_ + scratch_used_, sizeof(scratch_) - scratch_used_ };
}

/* False if @in does not hold all of the next head. */
bool Stream::take_head(ConstBytes &in, Reader &reader)
{
	if (in.size() < sizeof(Header))
		return false;

	const u32 size = peek<Header>(in).size.get();
	const u32 head_size = min<u32>(size, sizeof(Head));

	if (size < sizeof(Header))
		throw Violation("a reply is shorter than a header");
	if (in.size() < head_size)
		return false;
	head_ = {};
	std::memcpy(static_cast<void *>(&head_),
		    must(in.take_front(head_size)).data(), head_size);
	body_ = reader.room_for(head_, size - head_size);
	return true;
}

void Stream::received(size_t length, Reader &reader)
{
	if (!body_.empty()) {
		must(body_.take_front(length));
		if (body_.empty())
			reader.on_reply(head_);
		return;
	}

	ConstBytes in(scratch_, scratch_used_ + length);

	while (body_.empty() && take_head(in, reader)) {
		const size_t part = min(in.size(), body_.size());

		if (part)
			std::memcpy(must(body_.take_front(part)).data(),
				    must(in.take_front(part)).data(), part);
		if (body_.empty())
			reader.on_reply(head_);
	}
	std::memmove(scratch_, in.data(), in.size());
	scratch_used_ = in.size();
}

} // namespace p9rdmad
