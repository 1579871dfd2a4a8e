/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/* What a module's adaptor shares with the verbs adaptor. C only. */
#ifndef RDMAXX_COMMON_QP_H
#define RDMAXX_COMMON_QP_H

#include <linux/irq_poll.h>
#include <rdma/ib_verbs.h>
#include <rdma/rdma_cm.h>

#include <rdmaxx/verbs.h>

#include "page_size.h"

/* The hooks can run in a hard interrupt, until rdmaxx_qp_destroy() returns. */
struct rdmaxx_endpoint {
	struct rdma_cm_id *id;
	void (*completed)(struct rdmaxx_endpoint *endpoint);
	void (*failed)(struct rdmaxx_endpoint *endpoint, u32 status);
	/* A queue pair on an SRQ has failed. It has no Receives to say so. */
	void (*flushed)(struct rdmaxx_endpoint *endpoint);
};

enum rdmaxx_status_kind {
	RDMAXX_WC_STATUS = 1,
	RDMAXX_IB_EVENT,
	RDMAXX_CM_EVENT
};

static inline u32 rdmaxx_status(enum rdmaxx_status_kind kind, u16 code)
{
	return kind << 16 | code;
}

/* The kernel's words for a status that is not 0. */
const char *rdmaxx_status_text(u32 status);

struct rdmaxx_qp {
	struct rdma_cm_id *id;
	struct ib_pd *pd;
	struct ib_cq *cq;
	struct rdmaxx_endpoint *endpoint;
	struct rdmaxx_arming arming;
	struct hlist_node attached; /* to an rq, for this owner */
	void *owner;
	struct completion last_wqe;
	struct ib_wc wcs[RDMAXX_POLL_BATCH];
};

struct rdmaxx_rq {
	struct rdmaxx_rq_attr attr;
	struct ib_pd *pd;
	struct ib_cq *cq;
	struct ib_srq *srq;
	struct irq_poll poller;
	struct delayed_work work;
	struct delayed_work watch;
	struct work_struct report;
	u32 failure; /* a status */
	bool is_stopped; /* it is polled no more */
	struct ib_recv_wr wrs[RDMAXX_POLL_BATCH];
	struct ib_sge sges[RDMAXX_POLL_BATCH];
	spinlock_t lock; /* guards the rest, and is held while polling */
	struct rdmaxx_arming arming;
	struct ib_wc wcs[RDMAXX_POLL_BATCH];
	struct rdmaxx_received batch[RDMAXX_POLL_BATCH];
	struct hlist_head owners[];
};

/* False if @cq must be polled again, and then armed again. */
static inline bool rdmaxx_cq_arm(struct ib_cq *cq, struct rdmaxx_arming *arming)
{
	const int flags = IB_CQ_NEXT_COMP | IB_CQ_REPORT_MISSED_EVENTS;

	rdmaxx_begin_arming(arming);
	return rdmaxx_end_arming(arming, ib_req_notify_cq(cq, flags));
}

/* A new queue is empty, so only a failure leaves it unarmed. */
static inline bool rdmaxx_cq_arm_new(struct ib_cq *cq,
				     struct rdmaxx_arming *arming)
{
	return rdmaxx_cq_arm(cq, arming) && rdmaxx_is_armed(arming);
}

/* As rdmaxx_check_interrupt(), and logs a loss. */
enum rdmaxx_interrupt rdmaxx_cq_check(const struct ib_cq *cq,
				      struct rdmaxx_arming *arming, u32 now_ms);

static inline enum rdmaxx_outcome rdmaxx_outcome_of(const struct ib_wc *wc)
{
	if (wc->status == IB_WC_SUCCESS)
		return wc->opcode & IB_WC_RECV ? RDMAXX_RECEIVED : RDMAXX_SENT;
	return wc->status == IB_WC_WR_FLUSH_ERR ? RDMAXX_FLUSHED :
						  RDMAXX_FAILED;
}

static inline enum dma_data_direction
rdmaxx_direction(const struct rdmaxx_dma *dma)
{
	return dma->to_device ? DMA_TO_DEVICE : DMA_FROM_DEVICE;
}

/* Gives the first @length bytes of a buffer back to the device. */
static inline struct ib_sge
rdmaxx_for_device(struct ib_pd *pd, const struct rdmaxx_dma *dma, u32 length)
{
	ib_dma_sync_single_for_device(pd->device, dma->address, length,
				      rdmaxx_direction(dma));
	return (struct ib_sge){ dma->address, length, pd->local_dma_lkey };
}

static inline u32 rdmaxx_region_page_size(const struct ib_device *device)
{
	return rdmaxx_fit_page_size(device->attrs.page_size_cap, PAGE_SIZE);
}

static inline void rdmaxx_chain_append(struct rdmaxx_chain *chain,
				       struct ib_send_wr *wr, void *cookie)
{
	wr->next = NULL;
	wr->wr_id = (uintptr_t)cookie;
	wr->send_flags = cookie ? IB_SEND_SIGNALED : 0;
	if (chain->last)
		chain->last->next = wr;
	else
		chain->first = wr;
	chain->last = wr;
}

#endif /* RDMAXX_COMMON_QP_H */
