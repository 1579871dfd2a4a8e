// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/*
 * A queue pair's life and its completions. The completion queue is a bare one:
 * its interrupt wakes the thread that will do the work, and that thread polls.
 */
#include <linux/slab.h>

#include "faults.h"
#include "qp.h"

void rdmaxx_query_device(const struct rdmaxx_endpoint *endpoint,
			 struct rdmaxx_device_limits *limits)
{
	const struct rdma_cm_id *id = endpoint->id;
	const struct ib_device_attr *attrs = &id->device->attrs;

	*limits = (struct rdmaxx_device_limits){
		.queue_depth = attrs->max_qp_wr,
		.completions = attrs->max_cqe,
		.send_sges = attrs->max_send_sge,
		.read_sges = attrs->max_sge_rd,
		.reads_in_flight = attrs->max_qp_init_rd_atom,
		.region_pages = attrs->max_fast_reg_page_list_len,
		.read_needs_region =
			rdma_protocol_iwarp(id->device, id->port_num),
		.can_invalidate = attrs->device_cap_flags &
				  IB_DEVICE_MEM_MGT_EXTENSIONS,
	};
	rdmaxx_shrink_device(limits);
}

static void rdmaxx_on_completion(struct ib_cq *cq, void *context)
{
	struct rdmaxx_endpoint *endpoint = context;

	endpoint->completed(endpoint);
}

static void rdmaxx_on_event(struct ib_event *event, void *context)
{
	struct rdmaxx_endpoint *endpoint = context;

	switch (event->event) {
	case IB_EVENT_CQ_ERR:
	case IB_EVENT_QP_FATAL:
	case IB_EVENT_QP_REQ_ERR:
	case IB_EVENT_QP_ACCESS_ERR:
		endpoint->failed(endpoint, ib_event_msg(event->event));
		break;
	default:
		break;
	}
}

static bool rdmaxx_create_cq(struct rdmaxx_cq *queue,
			     struct rdmaxx_endpoint *endpoint, u32 entries,
			     u32 turn)
{
	struct ib_device *device = endpoint->id->device;
	const struct ib_cq_init_attr attr = {
		.cqe = entries,
		.comp_vector = turn % device->num_comp_vectors,
	};
	struct ib_cq *cq;

	if (rdmaxx_should_fail())
		return false;
	cq = ib_create_cq(device, rdmaxx_on_completion, rdmaxx_on_event,
			  endpoint, &attr);
	if (!IS_ERR(cq))
		queue->cq = cq;
	return queue->cq;
}

static bool rdmaxx_create_cqs(struct rdmaxx_qp *qp,
			      struct rdmaxx_endpoint *endpoint,
			      const struct rdmaxx_qp_size *size, bool split)
{
	static atomic_t turns;
	u32 turn = atomic_inc_return(&turns);
	u32 entries = size->recv_depth + (split ? 0 : size->send_depth);

	if (split &&
	    !rdmaxx_create_cq(&qp->sends, endpoint, size->send_depth, turn))
		return false;
	return rdmaxx_create_cq(&qp->main, endpoint, entries, turn) &&
	       !ib_req_notify_cq(qp->main.cq, IB_CQ_NEXT_COMP);
}

static void rdmaxx_qp_free(struct rdmaxx_qp *qp)
{
	if (qp->sends.cq)
		ib_destroy_cq(qp->sends.cq);
	if (qp->main.cq)
		ib_destroy_cq(qp->main.cq);
	if (!IS_ERR(qp->pd))
		ib_dealloc_pd(qp->pd);
	kfree(qp);
}

static struct rdmaxx_qp *rdmaxx_qp_make(struct rdmaxx_endpoint *endpoint,
					const struct rdmaxx_qp_size *size,
					bool split)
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
	qp->pd = ib_alloc_pd(qp->id->device, 0);
	if (!IS_ERR(qp->pd) && rdmaxx_create_cqs(qp, endpoint, size, split)) {
		attr.send_cq = split ? qp->sends.cq : qp->main.cq;
		attr.recv_cq = qp->main.cq;
		if (!rdmaxx_should_fail() &&
		    !rdma_create_qp(qp->id, qp->pd, &attr))
			return qp;
	}
	rdmaxx_qp_free(qp);
	return NULL;
}

struct rdmaxx_qp *rdmaxx_qp_create(struct rdmaxx_endpoint *endpoint,
				   const struct rdmaxx_qp_size *size)
{
	return rdmaxx_qp_make(endpoint, size, false);
}

struct rdmaxx_qp *rdmaxx_qp_create_split(struct rdmaxx_endpoint *endpoint,
					 const struct rdmaxx_qp_size *size)
{
	return rdmaxx_qp_make(endpoint, size, true);
}

bool rdmaxx_qp_accept(struct rdmaxx_qp *qp, u8 reads_in_flight,
		      const void *private_data, u8 length)
{
	struct rdma_conn_param param = {
		.private_data = private_data,
		.private_data_len = length,
		.initiator_depth = reads_in_flight,
	};

	return !rdmaxx_should_fail() && !rdma_accept(qp->id, &param);
}

int rdmaxx_qp_connect(struct rdmaxx_qp *qp, const void *private_data, u8 length)
{
	struct rdma_cm_id *id = qp->id;
	struct rdma_conn_param param = {
		.private_data = length ? private_data : NULL,
		.private_data_len = length,
		.responder_resources =
			min(id->device->attrs.max_qp_rd_atom, 16),
		/* For the probe, which on iWARP must be a Read. */
		.initiator_depth =
			rdma_protocol_iwarp(id->device, id->port_num),
		.retry_count = 6, /* to rxe, 7 means for ever */
		.rnr_retry_count = 7,
	};

	return rdma_connect(id, &param);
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
		out[i].failure = wc->status ? ib_wc_status_msg(wc->status) :
					      NULL;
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

	return ib_req_notify_cq(queue->cq, flags) <= 0;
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
