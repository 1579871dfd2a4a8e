// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
#include "call_set.hpp"

svcrdma_call::~svcrdma_call()
{
	if (set)
		set->remove(*this);
}

namespace svcrdma
{

CallSet::~CallSet()
{
	while (size_) {
		Call *call = state_.lock()->newest;

		destroy(call);
	}
}

Error CallSet::init(svcrdma_xprt *xprt, ib_pd *pd, u32 buffer_size)
{
	xprt_ = xprt;
	pd_ = pd;
	buffer_size_ = buffer_size;
	return state_.init();
}

void CallSet::count(long change) const
{
	svcrdma_count(xprt_, svcrdma_stat_memory_bytes,
		      change * bytes_of_one(buffer_size_));
	if (!xprt_)
		svcrdma_count(nullptr, svcrdma_stat_shared_receives, change);
}

Result<Box<Call>> CallSet::make()
{
	Box<Call> call = TRY(make_box<Call>());

	CHECK(call->buffer.init(pd_, buffer_size_, DmaBuffer::for_receives));
	count(1);

	auto state = state_.lock();

	call->set = this;
	call->older = state->newest;
	if (call->older)
		call->older->newer = call.get();
	state->newest = call.get();
	write_once(size_, size_ + 1);
	return call;
}

void CallSet::remove(Call &call)
{
	call.buffer.unmap();
	call.set = nullptr;
	count(-1);

	auto state = state_.lock();

	(call.newer ? call.newer->older : state->newest) = call.older;
	if (call.older)
		call.older->newer = call.newer;
	write_once(size_, size_ - 1);
}

} // namespace svcrdma
