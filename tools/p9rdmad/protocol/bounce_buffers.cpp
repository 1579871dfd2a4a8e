// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
#include "bounce_buffers.hpp"

namespace p9rdmad
{

void BounceBuffers::reserve()
{
	const BounceBuffer first = take(small_);

	if (first.bytes.empty())
		throw std::runtime_error("there is no memory for it");
	give_back(first);
}

BounceBuffer BounceBuffers::take(Size &size)
{
	BounceBuffer buffer;

	if (!size.spare.empty()) {
		buffer = size.spare.back();
		size.spare.pop_back();
	} else if (size.made < size.most) {
		buffer = fabric_.make_bounce_buffer(size.bytes);
		size.made += !buffer.bytes.empty();
	}
	return buffer;
}

/* A client asks again for the rest of a short read or write. */
BounceBuffer BounceBuffers::take(u64 wanted)
{
	const BounceBuffer large = wanted > small_size ? take(large_) :
							 BounceBuffer();

	return large.bytes.empty() ? take(small_) : large;
}

void BounceBuffers::give_back(BounceBuffer buffer)
{
	(buffer.bytes.size() == large_size ? large_ : small_)
		.spare.push_back(buffer);
}

void BounceBuffers::trim()
{
	for (Size *size : { &small_, &large_ }) {
		for (; size->made > size->least && !size->spare.empty();
		     size->made--) {
			fabric_.free_bounce_buffer(size->spare.back());
			size->spare.pop_back();
		}
	}
}

} // namespace p9rdmad
