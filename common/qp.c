// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/*
 * A queue pair's life and its completions. The completion queue is a bare one:
 * its interrupt wakes the thread that will do the work, and that thread polls.
 */
#include <linux/slab.h>

#include "faults.h"
#include "qp.h"

const char *rdmaxx_status_text(u32 status)
{
	const u16 code = lower_16_bits(status);

	switch (upper_16_bits(status)) {
	case RDMAXX_WC_STATUS:
		return ib_wc_status_msg(code);
	case RDMAXX_IB_EVENT:
		return ib_event_msg(code);
	default:
		return rdma_event_msg(code);
	}
}

static void rdmaxx_on_completion(struct ib_cq *cq, void *context)
{
	struct rdmaxx_cq *queue = context;

	/* Whoever is woken must see this. Pairs with rdmaxx_arm(). */
	smp_store_mb(queue->armed, false);
	queue->endpoint->completed(queue->endpoint);
}

static void rdmaxx_on_event(struct ib_event *event, void *context)
{
	struct rdmaxx_endpoint *endpoint = context;

	switch (event->event) {
	case IB_EVENT_CQ_ERR:
	case IB_EVENT_QP_FATAL:
	case IB_EVENT_QP_REQ_ERR:
	case IB_EVENT_QP_ACCESS_ERR:
		endpoint->failed(endpoint,
				 rdmaxx_status(RDMAXX_IB_EVENT, event->event));
		break;
	default:
		break;
	}
}

static void rdmaxx_on_cq_event(struct ib_event *event, void *context)
{
	struct rdmaxx_cq *queue = context;

	rdmaxx_on_event(event, queue->endpoint);
}

static bool rdmaxx_create_cq(struct rdmaxx_cq *queue,
			     struct rdmaxx_endpoint *endpoint, u32 entries,
			     u32 vector)
{
	struct ib_device *device = endpoint->id->device;
	const struct ib_cq_init_attr attr = {
		.cqe = entries,
		.comp_vector = vector,
	};
	struct ib_cq *cq;

	if (rdmaxx_should_fail())
		return false;
	queue->endpoint = endpoint;
	queue->armed = false;
	cq = ib_create_cq(device, rdmaxx_on_completion, rdmaxx_on_cq_event,
			  queue, &attr);
	if (!IS_ERR(cq))
		queue->cq = cq;
	return queue->cq;
}

static bool rdmaxx_create_cqs(struct rdmaxx_qp *qp,
			      struct rdmaxx_endpoint *endpoint,
			      const struct rdmaxx_qp_size *size, u32 vector)
{
	u32 entries = size->recv_depth + (size->split ? 0 : size->send_depth);

	if (size->split &&
	    !rdmaxx_create_cq(&qp->sends, endpoint, size->send_depth, vector))
		return false;
	return rdmaxx_create_cq(&qp->main, endpoint, entries, vector) &&
	       !ib_req_notify_cq(qp->main.cq, IB_CQ_NEXT_COMP);
}

static void rdmaxx_qp_free(struct rdmaxx_qp *qp)
{
	if (qp->sends.cq)
		ib_destroy_cq(qp->sends.cq);
	if (qp->main.cq)
		ib_destroy_cq(qp->main.cq);
	kfree(qp);
}

struct rdmaxx_qp *rdmaxx_qp_create(struct rdmaxx_endpoint *endpoint,
				   struct ib_pd *pd,
				   const struct rdmaxx_qp_size *size,
				   u32 vector)
{
	struct rdmaxx_qp *qp = rdmaxx_alloc(sizeof(*qp));
	struct ib_qp_init_attr attr = {
		.event_handler = rdmaxx_on_event,
		.qp_context = endpoint,
		.cap.max_send_wr = size->send_depth,
		.cap.max_recv_wr = size->recv_depth,
		.cap.max_send_sge = size->send_sges,
		.cap.max_recv_sge = 1,
		.sq_sig_type = IB_SIGNAL_REQ_WR,
		.qp_type = IB_QPT_RC,
	};

	if (!qp)
		return NULL;
	qp->id = endpoint->id;
	qp->main.cq = NULL;
	qp->sends.cq = NULL;
	qp->pd = pd;
	if (rdmaxx_create_cqs(qp, endpoint, size, vector)) {
		attr.send_cq = size->split ? qp->sends.cq : qp->main.cq;
		attr.recv_cq = qp->main.cq;
		if (!rdmaxx_should_fail() &&
		    !rdma_create_qp(qp->id, qp->pd, &attr))
			return qp;
	}
	rdmaxx_qp_free(qp);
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

	return !rdmaxx_should_fail() && !rdma_accept(qp->id, &kernels);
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
	rdmaxx_qp_free(qp);
}

static enum rdmaxx_outcome rdmaxx_outcome_of(const struct ib_wc *wc)
{
	if (wc->status == IB_WC_SUCCESS)
		return wc->opcode & IB_WC_RECV ? RDMAXX_RECEIVED : RDMAXX_SENT;
	return wc->status == IB_WC_WR_FLUSH_ERR ? RDMAXX_FLUSHED :
						  RDMAXX_FAILED;
}

static u32 rdmaxx_poll(struct rdmaxx_cq *queue, struct rdmaxx_completion *out)
{
	int count = ib_poll_cq(queue->cq, RDMAXX_POLL_BATCH, queue->wcs);

	if (count < 0) {
		queue->wcs[0].status = IB_WC_FATAL_ERR;
		count = 1;
	}
	for (int i = 0; i < count; i++) {
		const struct ib_wc *wc = &queue->wcs[i];

		out[i].cookie = (void *)(uintptr_t)wc->wr_id;
		out[i].status = rdmaxx_status(RDMAXX_WC_STATUS, wc->status);
		out[i].bytes = wc->byte_len;
		out[i].outcome = rdmaxx_outcome_of(wc);
		out[i].key = wc->ex.invalidate_rkey;
		out[i].invalidated = wc->wc_flags & IB_WC_WITH_INVALIDATE;
	}
	return count;
}

static bool rdmaxx_arm(struct rdmaxx_cq *queue)
{
	const int flags = IB_CQ_NEXT_COMP | IB_CQ_REPORT_MISSED_EVENTS;

	return xchg(&queue->armed, true) ||
	       ib_req_notify_cq(queue->cq, flags) <= 0;
}

u32 rdmaxx_qp_poll(struct rdmaxx_qp *qp, struct rdmaxx_completion *out)
{
	return rdmaxx_poll(&qp->main, out);
}

bool rdmaxx_qp_arm(struct rdmaxx_qp *qp)
{
	return rdmaxx_arm(&qp->main);
}

u32 rdmaxx_qp_poll_sends(struct rdmaxx_qp *qp, struct rdmaxx_completion *out)
{
	return rdmaxx_poll(&qp->sends, out);
}

bool rdmaxx_qp_arm_sends(struct rdmaxx_qp *qp)
{
	return rdmaxx_arm(&qp->sends);
}
