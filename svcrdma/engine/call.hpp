/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/* One credit: a Receive, and the state of the RPC that arrives in it. */
#pragma once

#include <rdmaxx/dma_buffer.hpp>

#include "memory/reply_pages.hpp"
#include "memory/sink.hpp"
#include "protocol/call_plan.hpp"
#include "protocol/reply_plan.hpp"

/*
 * Has one user at a time: the device, the ready list, a thread, or the work
 * that names it. nfsd reads the call in place, so the Receive is posted again
 * only when the reply goes out, just ahead of it.
 */
struct svcrdma_call {
	enum Stage : u8 { ours, arrived, with_nfsd };

	svcrdma_call *next = nullptr;
	rdmaxx::DmaBuffer buffer;
	u32 received = 0;
	Stage stage = ours;
	rdmaxx::Error fault = rdmaxx::Error::none; /* of the message */
	u32 held = 0; /* what it counts against max_held_kb */
	bool dropped = false; /* by nfsd, and yet to be taken back */
	/* While it may be RPCSEC_GSS and is not ready for nfsd, its place. */
	u64 gss_order = 0;
	svcrdma::Header header{};
	/* These two are set while there is a Read list. */
	rdmaxx::Box<svcrdma::Sink> sink;
	svcrdma::CallPlan plan{};
	rdmaxx::Handle<u8, svcrdma_flat_put> flat; /* a copy of the sink */
	rdmaxx::Box<svcrdma::ReplyPages> reply_pages;
	rdmaxx::SmallVector<svcrdma::Range, svcrdma::max_chunks> results;
};

namespace svcrdma
{

using Call = svcrdma_call;

inline Error post_receive(rdmaxx_qp *qp, Call &call)
{
	if (!rdmaxx_post_recv(qp, call.buffer.dma(), &call))
		return Error::post;
	return Error::none;
}

} // namespace svcrdma
