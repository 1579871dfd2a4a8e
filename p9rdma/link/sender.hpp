/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/* The Send Queue of a mount. Nobody waits for room on it. */
#pragma once

#include <rdmaxx/send_queue.hpp>

#include "conn_params.hpp"
#include "request_buffers.hpp"

namespace p9rdma
{

struct Work : SendQueueEntry {
	enum Kind : u8 { request, flush, close, probe, goodbye };

	Work *next = nullptr;
	RequestBuffers *buffers = nullptr;
	u64 timed_from_us = 0; /* 0 unless it is timed */
	Kind kind = probe;
	/* Counted in the exchange. Otherwise @buffers is stale once posted. */
	bool awaited = false;
};

class Sender {
public:
	/* May sleep, as may make_room_for_request(). */
	Error init(p9rdma_mount *mount, rdmaxx_qp *qp,
		   const ConnParams &params);
	Error make_room_for_request();

	Error submit(Work::Kind kind, RequestBuffers &buffers);
	Error submit_probe(bool read);
	/* The entry whose completion says that it has arrived. Null if none will. */
	const Work *post_goodbye(bool read);
	/* Moves @completed, and the entries before it, to @done. */
	Error retire(const Work &completed, BoxList<Work> &done);
	void recycle(Box<Work> work);

private:
	Error add_spares(u32 count);
	Error submit(const Work &work);
	Error post_admitted();
	bool post(Work &work);

	p9rdma_mount *mount_ = nullptr;
	rdmaxx_qp *qp_ = nullptr;
	RegionRules regions_;
	u32 requests_ = 0;
	SendQueue<Work> queue_;
	BoxList<Work> spares_;
};

} // namespace p9rdma
