// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/* Buffers that stay mapped, and the Sends and Receives that use them. */
#include <linux/slab.h>

#include "faults.h"
#include "gfp.h"
#include "qp.h"

void *rdmaxx_dma_alloc(struct ib_pd *pd, u32 size)
{
	if (rdmaxx_should_fail())
		return NULL;
	return kzalloc_node(size, RDMAXX_GFP, ibdev_to_node(pd->device));
}

bool rdmaxx_dma_map(struct ib_pd *pd, struct rdmaxx_dma *dma, void *buffer)
{
	struct ib_device *device = pd->device;

	if (rdmaxx_should_fail())
		return false;
	dma->address = ib_dma_map_single(device, buffer, dma->length,
					 rdmaxx_direction(dma));
	return !ib_dma_mapping_error(device, dma->address);
}

void rdmaxx_dma_unmap(struct ib_pd *pd, const struct rdmaxx_dma *dma)
{
	struct ib_device *device = pd->device;

	if (!ib_uses_virt_dma(device))
		dma_unmap_single_attrs(device->dma_device, dma->address,
				       dma->length, rdmaxx_direction(dma),
				       DMA_ATTR_SKIP_CPU_SYNC);
}

void rdmaxx_dma_for_cpu(struct ib_pd *pd, const struct rdmaxx_dma *dma,
			u32 length)
{
	ib_dma_sync_single_for_cpu(pd->device, dma->address, length,
				   rdmaxx_direction(dma));
}

bool rdmaxx_post_recv(struct rdmaxx_qp *qp, const struct rdmaxx_dma *dma,
		      void *cookie)
{
	struct ib_sge sge = rdmaxx_for_device(qp->pd, dma, dma->length);
	const struct ib_recv_wr wr = {
		.wr_id = (uintptr_t)cookie,
		.sg_list = &sge,
		.num_sge = 1,
	};

	return !rdmaxx_should_fail() && !ib_post_recv(qp->id->qp, &wr, NULL);
}

bool rdmaxx_post_chain(struct rdmaxx_qp *qp, struct rdmaxx_chain *chain,
		       const struct rdmaxx_send *send)
{
	struct rdmaxx_chain all = *chain;
	struct ib_sge sge;
	struct ib_send_wr wr = { .sg_list = &sge };

	*chain = (struct rdmaxx_chain){};
	if (send) {
		if (send->dma)
			sge = rdmaxx_for_device(qp->pd, send->dma,
						send->length);
		wr.num_sge = !!send->dma;
		wr.opcode = send->invalidate ? IB_WR_SEND_WITH_INV : IB_WR_SEND;
		wr.ex.invalidate_rkey = send->key;
		rdmaxx_chain_append(&all, &wr, send->cookie);
	}
	if (!all.first)
		return true;
	return !rdmaxx_should_fail() &&
	       !ib_post_send(qp->id->qp, all.first, NULL);
}
