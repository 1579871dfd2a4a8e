// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/*
 * One RDMA Read or Write. The kernel's rdma_rw API allocates for each transfer
 * and sizes its regions up front; these are reused, and made on demand.
 */
#include <linux/mm.h>
#include <linux/scatterlist.h>
#include <linux/slab.h>

#include <compat/unmap.h>

#include "faults.h"
#include "qp.h"
#include "runs.h"

struct rdmaxx_rw {
	struct rdmaxx_qp *qp;
	u32 fragments;
	u32 held; /* a bit for each fragment whose page we hold */
	enum dma_data_direction mapped;
	struct ib_reg_wr registration;
	struct ib_rdma_wr rdma;
	struct scatterlist sg[RDMAXX_RW_FRAGMENTS];
	struct ib_sge sge[RDMAXX_RW_FRAGMENTS];
};

static_assert(BITS_PER_TYPE(u32) >= RDMAXX_RW_FRAGMENTS);

struct rdmaxx_rw *rdmaxx_rw_create(struct rdmaxx_qp *qp)
{
	struct rdmaxx_rw *rw = rdmaxx_alloc(sizeof(*rw));

	if (!rw)
		return NULL;
	memset(rw, 0, sizeof(*rw));
	rw->qp = qp;
	rw->mapped = DMA_NONE;
	rw->rdma.wr.sg_list = rw->sge;
	sg_init_table(rw->sg, RDMAXX_RW_FRAGMENTS);
	return rw;
}

void rdmaxx_rw_destroy(struct rdmaxx_rw *rw)
{
	rdmaxx_rw_reset(rw);
	kfree(rw);
}

u32 rdmaxx_rw_add(struct rdmaxx_rw *rw, const struct rdmaxx_extent *extent,
		  u32 most, bool hold)
{
	struct scatterlist *sg = &rw->sg[rw->fragments];
	const u32 room = most - rw->fragments;
	struct rdmaxx_extent rest = *extent;
	u32 count;

	if (!room)
		return 0;
	if (hold) {
		count = rdmaxx_take_fragments(sg, room, &rest, false);
		rdmaxx_pages_get(extent->pages, count);
		rw->held |= GENMASK(count - 1, 0) << rw->fragments;
	} else {
		count = rdmaxx_take_fragments(sg, room, &rest, true);
	}
	rw->fragments += count;
	return extent->length - rest.length;
}

bool rdmaxx_rw_map(struct rdmaxx_rw *rw, const struct rdmaxx_remote *remote)
{
	enum dma_data_direction direction = remote->read ? DMA_FROM_DEVICE :
							   DMA_TO_DEVICE;
	u32 lkey = rw->qp->pd->local_dma_lkey;
	int count;

	if (rdmaxx_should_fail())
		return false;
	/* A peer's segments may be as short as a byte, and lie side by side. */
	count = ib_dma_map_sg_attrs(rw->qp->id->device, rw->sg, rw->fragments,
				    direction, COMPAT_DMA_ATTR_SHARED_LINES);
	if (count <= 0)
		return false;
	rw->mapped = direction;
	for (int i = 0; i < count; i++) {
		rw->sge[i].addr = sg_dma_address(&rw->sg[i]);
		rw->sge[i].length = sg_dma_len(&rw->sg[i]);
		rw->sge[i].lkey = lkey;
	}
	rw->rdma.wr.opcode = remote->read ? IB_WR_RDMA_READ : IB_WR_RDMA_WRITE;
	rw->rdma.wr.num_sge = count;
	rw->rdma.remote_addr = remote->address;
	rw->rdma.rkey = remote->key;
	return true;
}

bool rdmaxx_rw_register(struct rdmaxx_rw *rw, struct ib_mr *mr)
{
	const u32 page_size = rdmaxx_region_page_size(mr->device);
	struct ib_send_wr *wr = &rw->rdma.wr;

	if (rdmaxx_should_fail() || ib_map_mr_sg(mr, rw->sg, wr->num_sge, NULL,
						 page_size) != wr->num_sge)
		return false;
	ib_update_fast_reg_key(mr, ib_inc_rkey(mr->lkey));
	rw->registration = (struct ib_reg_wr){
		.wr.opcode = IB_WR_REG_MR,
		.mr = mr,
		.key = mr->lkey,
		.access = IB_ACCESS_LOCAL_WRITE | IB_ACCESS_REMOTE_WRITE,
	};
	rw->sge[0] = (struct ib_sge){ mr->iova, mr->length, mr->lkey };
	wr->num_sge = 1;
	wr->opcode = IB_WR_RDMA_READ_WITH_INV;
	wr->ex.invalidate_rkey = mr->lkey;
	return true;
}

void rdmaxx_rw_reset(struct rdmaxx_rw *rw)
{
	if (rw->mapped != DMA_NONE && compat_need_unmap(rw->qp->id->device))
		ib_dma_unmap_sg_attrs(rw->qp->id->device, rw->sg, rw->fragments,
				      rw->mapped, COMPAT_DMA_ATTR_SHARED_LINES);
	rw->mapped = DMA_NONE;
	for (; rw->held; rw->held &= rw->held - 1)
		put_page(sg_page(&rw->sg[__ffs(rw->held)]));
	rw->fragments = 0;
}

void rdmaxx_chain_add(struct rdmaxx_chain *chain, struct rdmaxx_rw *rw,
		      void *cookie)
{
	if (rw->rdma.wr.opcode == IB_WR_RDMA_READ_WITH_INV)
		rdmaxx_chain_append(chain, &rw->registration.wr, NULL);
	rdmaxx_chain_append(chain, &rw->rdma.wr, cookie);
}
