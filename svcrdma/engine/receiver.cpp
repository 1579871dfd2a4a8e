// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
#include "receiver.hpp"

#include "connection.hpp"

namespace svcrdma
{
namespace
{

/* A Receive that is not taken in stays with its set, as the connection ends. */
void on_own_received(void *, const rdmaxx_received *batch, u32 count)
{
	for (const rdmaxx_received &received : Span(batch, count))
		(void)take_in(received);
}

void on_own_interrupt_lost(void *xprt)
{
	svcrdma_count(static_cast<svcrdma_xprt *>(xprt),
		      svcrdma_stat_interrupts_lost, 1);
}

} // namespace

Error Receiver::init(svcrdma_xprt *xprt, Device &device, ib_pd *pd,
		     const ConnParams &params, u32 vector)
{
	if (params.info.shares_receives) {
		shared_ = TRY(device.get_receives(
			{ vector, params.info.call_inline }));
		return Error::none;
	}

	const rdmaxx_rq_attr attr = { .received = on_own_received,
				      .work = nullptr,
				      .interrupt_lost = on_own_interrupt_lost,
				      .context = xprt,
				      .depth = params.qp.recv_depth,
				      .vector = vector,
				      .shared = false };

	CHECK(own_calls_.init(xprt, pd, params.info.call_inline));
	own_rq_.reset(rdmaxx_rq_create(pd, &attr));
	return own_rq_ ? Error::none : Error::queue_pair;
}

void Receiver::attach(rdmaxx_qp *qp, void *connection, Span<Credit> credits)
{
	qp_ = qp;
	credits_ = credits;
	last_used_ = credits.begin();
	rdmaxx_rq_attach(rq(), qp, connection);
}

Error Receiver::post_own(Call &call)
{
	return rdmaxx_post_recv(qp_, call.buffer.dma(), &call) ? Error::none :
								 Error::post;
}

Error Receiver::post_first()
{
	if (shared_)
		return shared_->provide(credits_.size());
	for (size_t left = credits_.size(); left; left--)
		CHECK(post_own(*TRY(own_calls_.make()).leak()));
	return Error::none;
}

void Receiver::detach(bool was_accepted)
{
	if (qp_ && shared_)
		shared_->detach(qp_, was_accepted);
	else if (qp_)
		rdmaxx_rq_detach(rq(), qp_);
	qp_ = nullptr;
}

/*
 * The credit used last is tried first, so that a quiet client stays in one cache
 * line. After it comes the oldest, which is the likeliest to be free.
 */
bool Receiver::add(Call &call)
{
	Credit *credit = last_used_;

	while (__atomic_load_n(&credit->call, __ATOMIC_ACQUIRE)) {
		if (++credit == credits_.end())
			credit = credits_.begin();
		if (credit == last_used_)
			return false;
	}
	last_used_ = credit;
	credit->timer.enter(RDMAXX_QUEUE, call.arrived_us);
	__atomic_store_n(&credit->call, &call, __ATOMIC_RELEASE);
	call.credit = credit;
	call.stage = Call::arrived;
	arrivals_.push(&call);
	return true;
}

void Receiver::take_arrivals(List<Call> &to)
{
	arrivals_.drain([&](Call *call) { to.push_back(call); });
}

Error Receiver::release(Call &call)
{
	__atomic_store_n(&call.credit->call, nullptr, __ATOMIC_RELEASE);
	if (!shared_)
		return qp_ ? post_own(call) : Error::none;
	shared_->recycle(call);
	return Error::none;
}

} // namespace svcrdma
