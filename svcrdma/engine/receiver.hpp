/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/*
 * A connection's Receives, whether its own or shared, and the credits that bound
 * how many it may fill.
 */
#pragma once

#include "device.hpp"
#include "protocol/conn_params.hpp"
#include "shared_receives.hpp"

namespace svcrdma
{

/* Only what says so may sleep. */
class Receiver : Immovable {
public:
	/* May sleep. Finds or makes the queue that a new queue pair will name. */
	Error init(svcrdma_xprt *xprt, Device &device, ib_pd *pd,
		   const ConnParams &params, u32 vector);
	/* May sleep. From now on, what @qp receives goes to take_in(). */
	void attach(rdmaxx_qp *qp, void *connection, Span<Credit> credits);
	/* May sleep. */
	Error post_first();
	/* May sleep. Afterwards nothing more arrives. */
	void detach(bool was_accepted);

	/* For the poller. False if the client has no credit left for @call. */
	bool add(Call &call);
	/* For the one caller of svcrdma_next(). */
	void take_arrivals(List<Call> &to);
	/* Frees the credit and the Receive of a call that has been emptied. */
	Error release(Call &call);

	rdmaxx_rq *rq() const
	{
		return shared_ ? shared_->rq() : own_rq_.get();
	}

private:
	Error post_own(Call &call);

	rdmaxx_qp *qp_ = nullptr; /* while it is attached */
	Span<Credit> credits_;
	Credit *last_used_ = nullptr; /* the poller's */
	AtomicList<Call> arrivals_;
	/* It has this, or else the other two. */
	SharedReference shared_;
	CallSet own_calls_;
	Handle<rdmaxx_rq, rdmaxx_rq_destroy> own_rq_;
};

} // namespace svcrdma
