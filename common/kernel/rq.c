// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/*
 * Where Receives complete, for one queue pair or for many. It is polled in a soft
 * interrupt, so that taking a message in needs no thread.
 */
#include <linux/hash.h>
#include <linux/slab.h>

#include "faults.h"
#include "qp.h"

#define RDMAXX_RQ_BUDGET (4 * RDMAXX_POLL_BATCH)
#define RDMAXX_RQ_HASH_BITS 8
#define RDMAXX_RQ_WATCH_INTERVAL (2 * HZ)

static size_t rdmaxx_rq_buckets(bool shared)
{
	return shared ? BIT(RDMAXX_RQ_HASH_BITS) : 1;
}

static struct hlist_head *rdmaxx_rq_bucket(struct rdmaxx_rq *rq,
					   const struct ib_qp *qp)
{
	return &rq->owners[rq->srq ? hash_ptr(qp, RDMAXX_RQ_HASH_BITS) : 0];
}

/* A completion can outlast its queue pair, so @key is only compared. */
static void *rdmaxx_rq_owner(struct rdmaxx_rq *rq, const struct ib_qp *key)
{
	const struct rdmaxx_qp *qp;

	hlist_for_each_entry(qp, rdmaxx_rq_bucket(rq, key), attached) {
		if (qp->id->qp == key)
			return qp->owner;
	}
	return NULL;
}

/* With the lock held. Returns how many there were. */
static int rdmaxx_rq_poll_batch(struct rdmaxx_rq *rq)
{
	/* A queue that cannot be polled has also raised an event. */
	int count = ib_poll_cq(rq->cq, RDMAXX_POLL_BATCH, rq->wcs);

	count = max(count, 0);
	rdmaxx_note_polled(&rq->arming, count);
	for (int i = 0; i < count; i++) {
		const struct ib_wc *wc = &rq->wcs[i];

		rq->batch[i] = (struct rdmaxx_received){
			.cookie = (void *)(uintptr_t)wc->wr_id,
			.owner = rdmaxx_rq_owner(rq, wc->qp),
			.status = rdmaxx_status(RDMAXX_WC_STATUS, wc->status),
			/* A Write with immediate data puts none in the buffer. */
			.bytes = wc->opcode == IB_WC_RECV ? wc->byte_len : 0,
			.outcome = rdmaxx_outcome_of(wc),
		};
	}
	rq->attr.received(rq->attr.context, rq->batch, count);
	return count;
}

static int rdmaxx_rq_poll(struct irq_poll *poller, int budget)
{
	struct rdmaxx_rq *rq = container_of(poller, struct rdmaxx_rq, poller);
	int done = 0, count;

	spin_lock(&rq->lock);
	do {
		count = rdmaxx_rq_poll_batch(rq);
		done += count;
	} while (count == RDMAXX_POLL_BATCH && done < budget);
	if (done < budget) {
		irq_poll_complete(poller);
		if (!rdmaxx_cq_arm(rq->cq, &rq->arming))
			irq_poll_sched(poller);
	}
	spin_unlock(&rq->lock);
	return done;
}

/* Passes on all that had completed, and returns with the lock held. */
static void rdmaxx_rq_drain(struct rdmaxx_rq *rq) __acquires(&rq->lock)
{
	int left = rq->attr.depth;

	spin_lock_bh(&rq->lock);
	while (rdmaxx_rq_poll_batch(rq) == RDMAXX_POLL_BATCH && left > 0) {
		left -= RDMAXX_POLL_BATCH;
		spin_unlock_bh(&rq->lock);
		spin_lock_bh(&rq->lock);
	}
}

static void rdmaxx_rq_on_completion(struct ib_cq *cq, void *context)
{
	struct rdmaxx_rq *rq = context;

	rdmaxx_note_interrupt(&rq->arming);
	rdmaxx_rq_poll_soon(rq);
}

static void rdmaxx_rq_work(struct work_struct *work)
{
	struct rdmaxx_rq *rq = container_of(work, struct rdmaxx_rq, work.work);

	rq->attr.work(rq->attr.context);
}

/* Tells the queue pairs that their Receives will complete no more. */
static void rdmaxx_rq_report(struct work_struct *work)
{
	struct rdmaxx_rq *rq = container_of(work, struct rdmaxx_rq, report);
	struct rdmaxx_qp *qp;

	spin_lock_bh(&rq->lock);
	for (size_t i = 0; i < rdmaxx_rq_buckets(rq->srq); i++) {
		hlist_for_each_entry(qp, &rq->owners[i], attached)
			qp->endpoint->failed(qp->endpoint, rq->failure);
	}
	spin_unlock_bh(&rq->lock);
}

static void rdmaxx_rq_fail(struct rdmaxx_rq *rq, u32 status)
{
	WRITE_ONCE(rq->failure, status);
	schedule_work(&rq->report);
}

static void rdmaxx_rq_on_event(struct ib_event *event, void *context)
{
	if (event->event == IB_EVENT_CQ_ERR || event->event == IB_EVENT_SRQ_ERR)
		rdmaxx_rq_fail(context,
			       rdmaxx_status(RDMAXX_IB_EVENT, event->event));
}

/* Rounded, so that idle queues wake a CPU together. */
static void rdmaxx_rq_watch_later(struct rdmaxx_rq *rq)
{
	queue_delayed_work(system_power_efficient_wq, &rq->watch,
			   round_jiffies_relative(RDMAXX_RQ_WATCH_INTERVAL));
}

/* Nothing but its interrupt announces a message, so an idle queue needs this. */
static void rdmaxx_rq_watch(struct work_struct *work)
{
	struct rdmaxx_rq *rq = container_of(work, struct rdmaxx_rq, watch.work);
	enum rdmaxx_interrupt found;

	rdmaxx_rq_drain(rq);
	found = rdmaxx_cq_check(rq->cq, &rq->arming, ktime_to_ms(ktime_get()));
	if (found >= RDMAXX_INTERRUPT_LOST)
		rq->attr.interrupt_lost(rq->attr.context);
	if (found == RDMAXX_INTERRUPTS_STOPPED)
		rdmaxx_rq_fail(rq, RDMAXX_STATUS_NO_INTERRUPTS);
	if (!rdmaxx_is_armed(&rq->arming))
		rdmaxx_rq_poll_soon(rq);
	spin_unlock_bh(&rq->lock);
	rdmaxx_rq_watch_later(rq);
}

static bool rdmaxx_rq_create_queues(struct rdmaxx_rq *rq)
{
	const struct ib_cq_init_attr cq_attr = {
		.cqe = rq->attr.depth,
		.comp_vector = rq->attr.vector,
	};
	struct ib_srq_init_attr srq_attr = {
		.event_handler = rdmaxx_rq_on_event,
		.srq_context = rq,
		.attr = { .max_wr = rq->attr.depth, .max_sge = 1 },
		.srq_type = IB_SRQT_BASIC,
	};
	struct ib_srq *srq;
	struct ib_cq *cq;

	if (rdmaxx_should_fail())
		return false;
	cq = ib_create_cq(rq->pd->device, rdmaxx_rq_on_completion,
			  rdmaxx_rq_on_event, rq, &cq_attr);
	if (IS_ERR(cq))
		return false;
	rq->cq = cq;
	if (rq->attr.shared) {
		srq = ib_create_srq(rq->pd, &srq_attr);
		if (IS_ERR(srq))
			return false;
		rq->srq = srq;
	}
	return rdmaxx_cq_arm_new(cq, &rq->arming);
}

struct rdmaxx_rq *rdmaxx_rq_create(struct ib_pd *pd,
				   const struct rdmaxx_rq_attr *attr)
{
	struct rdmaxx_rq *rq;
	const size_t size =
		struct_size(rq, owners, rdmaxx_rq_buckets(attr->shared));

	rq = rdmaxx_dma_alloc(pd, size);
	if (!rq)
		return NULL;
	rq->pd = pd;
	rq->attr = *attr;
	spin_lock_init(&rq->lock);
	irq_poll_init(&rq->poller, RDMAXX_RQ_BUDGET, rdmaxx_rq_poll);
	INIT_DELAYED_WORK(&rq->work, rdmaxx_rq_work);
	INIT_DELAYED_WORK(&rq->watch, rdmaxx_rq_watch);
	INIT_WORK(&rq->report, rdmaxx_rq_report);
	if (!rdmaxx_rq_create_queues(rq)) {
		rdmaxx_rq_destroy(rq);
		return NULL;
	}
	rdmaxx_rq_watch_later(rq);
	return rq;
}

static void rdmaxx_rq_stop(struct rdmaxx_rq *rq)
{
	if (rq->is_stopped)
		return;
	rq->is_stopped = true;
	cancel_delayed_work_sync(&rq->watch);
	irq_poll_disable(&rq->poller);
	/* The last poll may still be arming the queue. */
	spin_lock_bh(&rq->lock);
	spin_unlock_bh(&rq->lock);
}

void rdmaxx_rq_destroy(struct rdmaxx_rq *rq)
{
	rdmaxx_rq_stop(rq);
	cancel_delayed_work_sync(&rq->work);
	if (rq->srq)
		ib_destroy_srq(rq->srq);
	if (rq->cq)
		ib_destroy_cq(rq->cq);
	cancel_work_sync(&rq->report);
	kfree(rq);
}

bool rdmaxx_rq_has_failed(const struct rdmaxx_rq *rq)
{
	return READ_ONCE(rq->failure);
}

/* Draining first leaves nothing from an earlier queue pair at this address. */
void rdmaxx_rq_attach(struct rdmaxx_rq *rq, struct rdmaxx_qp *qp, void *owner)
{
	qp->owner = owner;
	rdmaxx_rq_drain(rq);
	hlist_add_head(&qp->attached, rdmaxx_rq_bucket(rq, qp->id->qp));
	spin_unlock_bh(&rq->lock);
}

/*
 * qedr leaves a queue pair's completions behind when it frees it, and follows their
 * pointers to it at the next poll. The drivers that we share Receives on do not.
 */
void rdmaxx_rq_detach(struct rdmaxx_rq *rq, struct rdmaxx_qp *qp)
{
	if (!rq->srq)
		rdmaxx_rq_stop(rq);
	rdmaxx_rq_drain(rq);
	hlist_del_init(&qp->attached);
	spin_unlock_bh(&rq->lock);
}

u32 rdmaxx_rq_post(struct rdmaxx_rq *rq, const struct rdmaxx_receive *receives,
		   u32 count)
{
	const struct ib_recv_wr *refused = rq->wrs;

	if (rdmaxx_should_fail())
		return 0;
	for (u32 i = 0; i < count; i++) {
		const struct rdmaxx_dma *dma = receives[i].dma;

		rq->sges[i] = rdmaxx_for_device(rq->pd, dma, dma->length);
		rq->wrs[i] = (struct ib_recv_wr){
			.next = i + 1 < count ? &rq->wrs[i + 1] : NULL,
			.wr_id = (uintptr_t)receives[i].cookie,
			.sg_list = &rq->sges[i],
			.num_sge = 1,
		};
	}
	return ib_post_srq_recv(rq->srq, rq->wrs, &refused) ?
		       refused - rq->wrs :
		       count;
}

void rdmaxx_rq_poll_soon(struct rdmaxx_rq *rq)
{
	irq_poll_sched(&rq->poller);
}

void rdmaxx_rq_work_after(struct rdmaxx_rq *rq, u32 delay_ms)
{
	if (delay_ms)
		queue_delayed_work(system_highpri_wq, &rq->work,
				   msecs_to_jiffies(delay_ms));
	else
		mod_delayed_work(system_highpri_wq, &rq->work, 0);
}
