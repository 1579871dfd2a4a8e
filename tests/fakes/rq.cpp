// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/* The fake device's queue for Receives, with its poller and its work. */
#include <algorithm>
#include <utility>

#include "device.hpp"

namespace
{

/* It has just been emptied, so every driver does the same. */
void arm(rdmaxx_rq &rq)
{
	rdmaxx_begin_arming(&rq.interrupt.arming);
	rq.interrupt.is_armed = true;
}

} // namespace

void rdmaxx_rq::drain()
{
	const bool was_atomic = std::exchange(kernel.atomic, true);
	rdmaxx_received batch[RDMAXX_POLL_BATCH];
	u32 count;

	do {
		for (count = 0;
		     count < RDMAXX_POLL_BATCH && !completions.empty();
		     completions.pop_front()) {
			const auto owner =
				owners.find(completions.front().from);

			batch[count] = completions.front().seen;
			batch[count++].owner =
				owner == owners.end() ? nullptr : owner->second;
		}
		rdmaxx_note_polled(&interrupt.arming, count);
		attr.received(attr.context, batch, count);
	} while (count == RDMAXX_POLL_BATCH);
	kernel.atomic = was_atomic;
}

void rdmaxx_rq::poll()
{
	while (std::exchange(poll_due, false)) {
		drain();
		arm(*this);
	}
}

void rdmaxx_rq::watch(u32 now_ms)
{
	drain();
	if (rdmaxx_check_interrupt(&interrupt.arming, now_ms) <
	    RDMAXX_INTERRUPT_LOST)
		return;
	attr.interrupt_lost(attr.context);
	poll_due = true;
}

void rdmaxx_rq::work(u32 within_ms)
{
	if (!work_due_ms || *work_due_ms > within_ms)
		return;
	work_due_ms.reset();
	attr.work(attr.context);
}

rdmaxx_rq *rdmaxx_rq_create(ib_pd *pd, const rdmaxx_rq_attr *attr)
{
	kernel.may_sleep();
	if (kernel.fails("create_rq"))
		return nullptr;
	pd->queues++;

	auto *rq = new rdmaxx_rq{ *pd, *attr };

	arm(*rq);
	return rq;
}

void rdmaxx_rq_destroy(rdmaxx_rq *rq)
{
	kernel.may_sleep();
	REQUIRE(rq->owners.empty());
	for (const auto &receive : rq->receives)
		rq->pd.mappings.at(receive.first).posted = false;
	rq->pd.queues--;
	delete rq;
}

bool rdmaxx_rq_has_failed(const rdmaxx_rq *rq)
{
	return rq->failed;
}

void rdmaxx_rq_attach(rdmaxx_rq *rq, rdmaxx_qp *qp, void *owner)
{
	kernel.may_sleep();
	rq->drain();
	REQUIRE(rq->owners.emplace(&qp->device, owner).second);
}

void rdmaxx_rq_detach(rdmaxx_rq *rq, rdmaxx_qp *qp)
{
	kernel.may_sleep();
	rq->drain();
	REQUIRE(rq->owners.erase(&qp->device));
}

u32 rdmaxx_rq_post(rdmaxx_rq *rq, const rdmaxx_receive *receives, u32 count)
{
	REQUIRE(rq->attr.shared && count && count <= RDMAXX_POLL_BATCH);
	rq->posts++;
	for (u32 i = 0; i < count; i++) {
		const rdmaxx_dma &dma = *receives[i].dma;
		ib_pd::Mapping &mapping = rq->pd.mappings.at(dma.address);

		REQUIRE(!dma.to_device && !mapping.posted);
		REQUIRE(rq->receives.size() + rq->completions.size() <
			rq->attr.depth);
		/* Nothing is left in it of the last client's. */
		REQUIRE(!mapping.cpu[0] &&
			std::equal(mapping.cpu + 1, mapping.cpu + dma.length,
				   mapping.cpu));
		if (kernel.fails("post_recv"))
			return i;
		mapping.posted = true;
		rq->receives.emplace_back(dma.address, receives[i].cookie);
	}
	return count;
}

void rdmaxx_rq_poll_soon(rdmaxx_rq *rq)
{
	rq->poll_due = true;
}

void rdmaxx_rq_work_after(rdmaxx_rq *rq, u32 delay_ms)
{
	if (!rq->work_due_ms || !delay_ms)
		rq->work_due_ms = delay_ms;
}
