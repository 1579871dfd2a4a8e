/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/* The engine's side of one connection. boundary.h has the locking rules. */
#pragma once

#include "budget.hpp"
#include "call.hpp"
#include "sender.hpp"
#include "supplies.hpp"
#include "terms.hpp"

namespace svcrdma
{

/* All that holds on to the device. It ends at the shutdown. */
struct Link {
	/* Posts @works, and finishes whatever is found to have completed. */
	Error submit(Works &works);
	void finish(Works &done);

	/* First, so that it is destroyed after what was mapped through it. */
	Handle<rdmaxx_qp, rdmaxx_qp_destroy> qp;
	Allowance allowance; /* so that it is repaid after the pages go */
	Supplies supplies; /* so that sinks outlast the Sender's Reads */
	Sender sender;
	/* These belong to the one caller of svcrdma_next(). */
	List<Call> ready;
	List<Call> waiting; /* for the cap */
	bool failed = false; /* later completions prove nothing */
};

} // namespace svcrdma

/* Lasts until nfsd lets go, which can be long after the device has gone. */
struct svcxprt_rdma {
	svcrdma_xprt *xprt = nullptr;
	svcrdma_budget *budget = nullptr;
	svcrdma::Terms terms{};
	rdmaxx::Array<rdmaxx::Box<svcrdma_call>> calls;
	rdmaxx::Box<svcrdma::Link> link;
};

namespace svcrdma
{

using Connection = svcxprt_rdma;

/* Closes the connection unless @error is none. Returns it as an errno. */
int close_on(Connection &connection, Error error);

/* Parses a call that has just arrived, and sets its fault and what it holds. */
Error examine(Connection &connection, Call &call);

/* Answers @call with RDMA_ERROR, and logs @cause. */
Error refuse(Connection &connection, Call &call, Error cause);

} // namespace svcrdma
