// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/* Asking a peer's device whether it is there, without its software's help. */
#include "qp.h"

bool rdmaxx_post_probe(struct rdmaxx_qp *qp, bool read, void *cookie)
{
	/* iWARP wants one sink for a Read, even an empty one. */
	struct ib_sge sink = { .lkey = qp->pd->local_dma_lkey };
	struct ib_rdma_wr rdma = {
		.wr.opcode = read ? IB_WR_RDMA_READ : IB_WR_RDMA_WRITE,
		.wr.sg_list = &sink,
		.wr.num_sge = read,
		/* It should go unchecked, but iWARP's drivers all avoid 0. */
		.rkey = 1,
	};
	struct rdmaxx_chain chain = {};

	rdmaxx_chain_append(&chain, &rdma.wr, cookie);
	return rdmaxx_post_chain(qp, &chain, NULL);
}
