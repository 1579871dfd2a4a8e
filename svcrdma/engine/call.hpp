/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/* A Receive, and the state of the RPC that arrives in it. */
#pragma once

#include <rdmaxx/dma_buffer.hpp>
#include <rdmaxx/stage_timer.hpp>

#include "memory/reply_pages.hpp"
#include "memory/sink.hpp"
#include "protocol/call_plan.hpp"
#include "protocol/reply_plan.hpp"

namespace svcrdma
{

class CallSet;

/*
 * Room for one message from a client. Once it is free, its call may be another
 * connection's, so what is looked up across a connection's calls is kept here.
 */
struct Credit {
	svcrdma_call *call = nullptr; /* atomic */
	/* While the call may be RPCSEC_GSS and is not ready for nfsd, its place. */
	u64 gss_order = 0;
	rdmaxx::StageTimer timer;
	bool dropped = false; /* by nfsd, and yet to be taken back; atomic */
};

} // namespace svcrdma

/*
 * Has one user at a time: the device, a list, a thread, or the work that names
 * it. nfsd reads the call in place, so the Receive is free again only when the
 * reply goes out, just ahead of it.
 */
struct svcrdma_call {
	enum Stage : u8 { ours, arrived, with_nfsd };

	~svcrdma_call();

	svcrdma_call *next = nullptr;
	svcrdma::Credit *credit = nullptr;
	rdmaxx::DmaBuffer buffer;
	rdmaxx::Bytes message; /* all that the device may have written */
	Stage stage = ours;
	rdmaxx::Error fault = rdmaxx::Error::none; /* of the message */
	bool is_traced = false;
	u64 arrived_us = 0;
	u64 reading_us = 0; /* how long its RDMA Reads took */
	u32 held = 0; /* what it counts against max_held_kb */
	svcrdma::Header header{};
	/* These two are set while there is a Read list. */
	rdmaxx::Box<svcrdma::Sink> sink;
	svcrdma::CallPlan plan{};
	rdmaxx::Handle<u8, svcrdma_flat_put> flat; /* a copy of the sink */
	rdmaxx::Box<svcrdma::ReplyPages> reply_pages;
	rdmaxx::SmallVector<svcrdma::Range, svcrdma::max_chunks> results;

	/* These are the set's. */
	svcrdma::CallSet *set = nullptr;
	svcrdma_call *older = nullptr;
	svcrdma_call *newer = nullptr;
};

namespace svcrdma
{

using Call = svcrdma_call;

} // namespace svcrdma
