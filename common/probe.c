// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/* Asking a peer's device whether it is there, without its software's help. */
#include "qp.h"

bool rdmaxx_qp_may_read(struct rdmaxx_qp *qp)
{
	struct ib_qp_init_attr init;
	struct ib_qp_attr attr = {};

	return !ib_query_qp(qp->id->qp, &attr, IB_QP_MAX_QP_RD_ATOMIC, &init) &&
	       attr.max_rd_atomic;
}

bool rdmaxx_post_probe(struct rdmaxx_qp *qp, bool read, void *cookie)
{
	/* iWARP wants one sink for a Read, even an empty one. */
	struct ib_sge sink = { .lkey = qp->pd->local_dma_lkey };
	struct ib_rdma_wr rdma = {
		.wr.opcode = read ? IB_WR_RDMA_READ : IB_WR_RDMA_WRITE,
		.wr.sg_list = &sink,
		.wr.num_sge = read,
	};
	struct rdmaxx_chain chain = {};

	rdmaxx_chain_append(&chain, &rdma.wr, cookie);
	return rdmaxx_post_chain(qp, &chain, NULL);
}
