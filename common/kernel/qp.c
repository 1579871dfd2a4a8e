// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/*
 * A queue pair's life and its completions. Its completion queue is a bare one:
 * its interrupt wakes the thread that will do the work, and that thread polls.
 */
#include <linux/slab.h>

#include "faults.h"
#include "qp.h"

const char *rdmaxx_status_text(u32 status)
{
	const u16 code = lower_16_bits(status);

	if (status == RDMAXX_STATUS_NO_INTERRUPTS)
		return "the device's interrupts have stopped";
	switch (upper_16_bits(status)) {
	case RDMAXX_WC_STATUS:
		return ib_wc_status_msg(code);
	case RDMAXX_IB_EVENT:
		return ib_event_msg(code);
	default:
		return rdma_event_msg(code);
	}
}

enum rdmaxx_interrupt rdmaxx_cq_check(const struct ib_cq *cq,
				      struct rdmaxx_arming *arming, u32 now_ms)
{
	const enum rdmaxx_interrupt found =
		rdmaxx_check_interrupt(arming, now_ms);

	if (found >= RDMAXX_INTERRUPT_LOST)
		pr_warn_ratelimited("%s: %s: an interrupt was lost\n",
				    KBUILD_MODNAME, cq->device->name);
	return found;
}

static void rdmaxx_on_completion(struct ib_cq *cq, void *context)
{
	struct rdmaxx_qp *qp = context;

	rdmaxx_note_interrupt(&qp->arming);
	/* Whoever is woken must see that. Pairs with rdmaxx_qp_arm(). */
	smp_mb();
	qp->endpoint->completed(qp->endpoint);
}

static void rdmaxx_on_event(struct ib_event *event, void *context)
{
	struct rdmaxx_qp *qp = context;
	struct rdmaxx_endpoint *endpoint = qp->endpoint;

	switch (event->event) {
	case IB_EVENT_CQ_ERR:
	case IB_EVENT_QP_FATAL:
	case IB_EVENT_QP_REQ_ERR:
	case IB_EVENT_QP_ACCESS_ERR:
		endpoint->failed(endpoint,
				 rdmaxx_status(RDMAXX_IB_EVENT, event->event));
		break;
	case IB_EVENT_QP_LAST_WQE_REACHED:
		if (endpoint->flushed)
			endpoint->flushed(endpoint);
		complete(&qp->last_wqe);
		break;
	default:
		break;
	}
}

static bool rdmaxx_create_cq(struct rdmaxx_qp *qp, u32 entries, u32 vector)
{
	const struct ib_cq_init_attr attr = {
		.cqe = entries,
		.comp_vector = vector,
	};

	if (rdmaxx_should_fail())
		return false;
	qp->cq = ib_create_cq(qp->id->device, rdmaxx_on_completion,
			      rdmaxx_on_event, qp, &attr);
	return !IS_ERR(qp->cq);
}

struct rdmaxx_qp *rdmaxx_qp_create(struct rdmaxx_endpoint *endpoint,
				   struct ib_pd *pd,
				   const struct rdmaxx_qp_size *size,
				   u32 vector, struct rdmaxx_rq *rq)
{
	struct rdmaxx_qp *qp = rdmaxx_dma_alloc(pd, sizeof(*qp));
	struct ib_qp_init_attr attr = {
		.event_handler = rdmaxx_on_event,
		.qp_context = qp,
		.srq = rq ? rq->srq : NULL,
		.cap.max_send_wr = size->send_depth,
		.cap.max_send_sge = size->send_sges,
		.sq_sig_type = IB_SIGNAL_REQ_WR,
		.qp_type = IB_QPT_RC,
	};

	if (!qp)
		return NULL;
	qp->id = endpoint->id;
	qp->pd = pd;
	qp->endpoint = endpoint;
	init_completion(&qp->last_wqe);
	if (!rdmaxx_create_cq(
		    qp, size->send_depth + (rq ? 0 : size->recv_depth), vector))
		goto free;
	attr.send_cq = qp->cq;
	attr.recv_cq = rq ? rq->cq : qp->cq;
	if (!attr.srq) {
		attr.cap.max_recv_wr = size->recv_depth;
		attr.cap.max_recv_sge = 1;
	}
	if ((rq || rdmaxx_cq_arm_new(qp->cq, &qp->arming)) &&
	    !rdmaxx_should_fail() && !rdma_create_qp(qp->id, pd, &attr))
		return qp;
	ib_destroy_cq(qp->cq);
free:
	kfree(qp);
	return NULL;
}

static struct rdma_conn_param
rdmaxx_conn_param(const struct rdmaxx_conn_param *param)
{
	return (struct rdma_conn_param){
		.private_data = param->private_data,
		.private_data_len = param->private_data_len,
		.responder_resources = param->responder_resources,
		.initiator_depth = param->initiator_depth,
		.retry_count = param->retry_count,
		.rnr_retry_count = param->rnr_retry_count,
	};
}

bool rdmaxx_qp_accept(struct rdmaxx_qp *qp,
		      const struct rdmaxx_conn_param *param)
{
	struct rdma_conn_param kernels = rdmaxx_conn_param(param);
	bool accepted;

	/* The default would have the peer wait 655 ms. */
	if (param->rnr_retry_count &&
	    rdma_set_min_rnr_timer(qp->id, IB_RNR_TIMER_000_64))
		return false;
	rdma_lock_handler(qp->id);
	accepted = !rdmaxx_should_fail() && !rdma_accept(qp->id, &kernels);
	rdma_unlock_handler(qp->id);
	return accepted;
}

int rdmaxx_qp_connect(struct rdmaxx_qp *qp,
		      const struct rdmaxx_conn_param *param)
{
	struct rdma_conn_param kernels = rdmaxx_conn_param(param);

	return rdma_connect(qp->id, &kernels);
}

void rdmaxx_qp_abort(struct rdmaxx_qp *qp)
{
	struct ib_qp_attr attr = { .qp_state = IB_QPS_ERR };

	/* It fails only for one that has ended already. */
	if (qp->id->qp)
		ib_modify_qp(qp->id->qp, &attr, IB_QP_STATE);
}

bool rdmaxx_qp_await_last_wqe(struct rdmaxx_qp *qp, u32 timeout_ms)
{
	return wait_for_completion_timeout(&qp->last_wqe,
					   msecs_to_jiffies(timeout_ms));
}

/* No drain: the engine knows what it posted, and a drain can wait for ever. */
void rdmaxx_qp_stop(struct rdmaxx_qp *qp)
{
	if (!qp->id->qp)
		return;
	rdma_disconnect(qp->id);
	rdma_destroy_qp(qp->id);
}

void rdmaxx_qp_destroy(struct rdmaxx_qp *qp)
{
	rdmaxx_qp_stop(qp);
	ib_destroy_cq(qp->cq);
	kfree(qp);
}

u32 rdmaxx_qp_poll(struct rdmaxx_qp *qp, struct rdmaxx_completion *out)
{
	int count = ib_poll_cq(qp->cq, RDMAXX_POLL_BATCH, qp->wcs);

	if (count < 0) {
		qp->wcs[0].status = IB_WC_FATAL_ERR;
		count = 1;
	}
	rdmaxx_note_polled(&qp->arming, count);
	for (int i = 0; i < count; i++) {
		const struct ib_wc *wc = &qp->wcs[i];

		out[i].cookie = (void *)(uintptr_t)wc->wr_id;
		out[i].status = rdmaxx_status(RDMAXX_WC_STATUS, wc->status);
		out[i].bytes = wc->byte_len;
		out[i].outcome = rdmaxx_outcome_of(wc);
		out[i].key = wc->ex.invalidate_rkey;
		out[i].invalidated = wc->wc_flags & IB_WC_WITH_INVALIDATE;
	}
	return count;
}

bool rdmaxx_qp_arm(struct rdmaxx_qp *qp)
{
	/* An interrupt that we miss here must see what the caller waits for. */
	smp_mb();
	return rdmaxx_is_armed(&qp->arming) ||
	       rdmaxx_cq_arm(qp->cq, &qp->arming);
}

enum rdmaxx_interrupt rdmaxx_qp_check_interrupt(struct rdmaxx_qp *qp,
						u32 now_ms)
{
	return rdmaxx_cq_check(qp->cq, &qp->arming, now_ms);
}
