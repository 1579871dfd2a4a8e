// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
#include "timing.hpp"

#include "connection.hpp"

namespace svcrdma
{

void Timing::note_arrived(Call &call) const
{
	call.arrived_us = rdmaxx_now_us();
	call.reading_us = 0;
	call.is_traced = svcrdma_is_tracing();
	if (!call.is_traced) [[likely]]
		return;

	ConstBytes message = call.message;

	svcrdma_trace(xprt_, SVCRDMA_RECEIVE,
		      decode<Be32>(message).value().get(), call.message.size());
}

void Timing::note_reading(Call &call, u32 bytes) const
{
	call.credit->timer.enter(RDMAXX_WIRE, rdmaxx_now_us());
	trace(call, SVCRDMA_READ, bytes);
}

void Timing::note_with_nfsd(Call &call) const
{
	const u64 now_us = rdmaxx_now_us();

	call.credit->timer.enter(RDMAXX_SERVICE, now_us);
	svcrdma_time(xprt_, RDMAXX_QUEUE,
		     now_us - call.arrived_us - call.reading_us);
}

void Timing::note_answered(Call &call) const
{
	StageTimer &timer = call.credit->timer;
	const u64 now_us = rdmaxx_now_us();

	svcrdma_time(xprt_, RDMAXX_SERVICE, now_us - timer.read().since_us);
	timer.enter(RDMAXX_WIRE, now_us);
}

void Timing::note_sending(const Call &call, Work &send)
{
	const u32 replies = read_once(replies_) + 1;

	write_once(replies_, replies);
	if (replies % RDMAXX_SENDS_PER_SAMPLE && !call.is_traced) [[likely]]
		return;
	trace(call, SVCRDMA_SEND, send.send.length);
	send.signalled = true;
	send.timed = { .since_us = rdmaxx_now_us(),
		       .arrived_us = call.arrived_us,
		       .xid = call.header.xid,
		       .is_on = true,
		       .is_traced = call.is_traced };
}

/* Of work that was posted after the interrupt, we do not know when it ended. */
void Timing::note_complete(Work &work, u64 signal_us) const
{
	Call *call = work.call;
	const Work::Timed timed = take(work.timed);
	const u64 since_us = call ? call->credit->timer.read().since_us :
				    timed.since_us;
	const u64 end_us = signal_us ? signal_us : rdmaxx_now_us();
	const u64 done_us = max(end_us, since_us);

	if (end_us >= since_us)
		svcrdma_time(xprt_, RDMAXX_WIRE, end_us - since_us);
	if (call) {
		call->reading_us = done_us - since_us;
		call->credit->timer.enter(RDMAXX_QUEUE, done_us);
		trace(*call, SVCRDMA_READ_DONE, done_us - call->arrived_us);
	} else if (timed.is_traced) {
		svcrdma_trace(xprt_, SVCRDMA_SEND_DONE, timed.xid,
			      done_us - timed.arrived_us);
	}
}

void Timing::note_stall(u32 works, u32 ms)
{
	write_once(stalled_since_us_, rdmaxx_now_us() - u64{ ms } * 1000);
	write_once(stalled_works_, ms ? works : 0);
}

void Timing::find_depth(Span<const Credit> credits, rdmaxx_depth &depth) const
{
	const u64 now_us = rdmaxx_now_us(), signal_us = read_once(signal_us_);
	const u32 stalled = signal_us ? 0 : read_once(stalled_works_);

	for (const Credit &credit : credits) {
		if (!__atomic_load_n(&credit.call, __ATOMIC_ACQUIRE))
			continue;

		const auto [stage, since_us] = credit.timer.read();

		if (stage == RDMAXX_WIRE && signal_us)
			rdmaxx_depth_add(&depth, RDMAXX_QUEUE,
					 max(since_us, signal_us), now_us);
		else if (stage != RDMAXX_NR_STAGES)
			rdmaxx_depth_add(&depth, stage, since_us, now_us);
	}
	if (!stalled)
		return;

	/* A reply that is posted has no credit, but a Read was counted above. */
	const u64 calls = max<u64>(depth.calls[RDMAXX_WIRE], stalled);

	rdmaxx_depth_add(&depth, RDMAXX_WIRE, read_once(stalled_since_us_),
			 now_us);
	depth.calls[RDMAXX_WIRE] = calls;
}

} // namespace svcrdma

void svcrdma_signalled(svcxprt_rdma *rdma)
{
	rdma->timing.note_signal();
	svcrdma_wake(rdma->xprt);
}

void svcrdma_depth(const svcxprt_rdma *rdma, rdmaxx_depth *depth)
{
	rdma->timing.find_depth(rdma->credits.span(), *depth);
}
