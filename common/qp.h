/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/* What a module's adaptor shares with the verbs adaptor. C only. */
#ifndef RDMAXX_COMMON_QP_H
#define RDMAXX_COMMON_QP_H

#include <rdma/ib_verbs.h>
#include <rdma/rdma_cm.h>

#include <rdmaxx/verbs.h>

#include "page_size.h"

/* The hooks can run in a hard interrupt, until rdmaxx_qp_destroy() returns. */
struct rdmaxx_endpoint {
	struct rdma_cm_id *id;
	void (*completed)(struct rdmaxx_endpoint *endpoint);
	void (*failed)(struct rdmaxx_endpoint *endpoint, u32 status);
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

struct rdmaxx_cq {
	struct ib_cq *cq;
	struct rdmaxx_endpoint *endpoint;
	u32 armed; /* and its event has not come */
	struct ib_wc wcs[RDMAXX_POLL_BATCH];
};

struct rdmaxx_qp {
	struct rdma_cm_id *id;
	struct ib_pd *pd;
	struct rdmaxx_cq main;
	struct rdmaxx_cq sends; /* its cq is NULL unless they are split */
};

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
