// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/* Memory regions that open some pages to the peer, one request at a time. */
#include <linux/mm.h>
#include <linux/scatterlist.h>
#include <linux/slab.h>

#include <compat/unmap.h>

#include "faults.h"
#include "qp.h"
#include "runs.h"

struct rdmaxx_region {
	struct ib_device *device;
	struct sg_table table;
	u32 page_size; /* the device's */
	u32 fragments;
	enum dma_data_direction direction;
	u32 device_key; /* the last that was registered */
	struct ib_send_wr fence;
	struct ib_reg_wr registration;
	struct ib_send_wr invalidation;
};

struct rdmaxx_region *rdmaxx_region_create(struct rdmaxx_qp *qp, u32 pages)
{
	const gfp_t gfp = GFP_KERNEL | __GFP_NOWARN;
	struct rdmaxx_region *region = kzalloc(sizeof(*region), gfp);

	if (!region)
		return NULL;
	if (rdmaxx_should_fail() || sg_alloc_table(&region->table, pages, gfp))
		goto free;
	region->registration.mr = rdmaxx_mr_create(qp, pages);
	if (!region->registration.mr)
		goto free_table;
	region->device = qp->id->device;
	region->page_size = rdmaxx_region_page_size(region->device);
	region->device_key = region->registration.mr->rkey;
	region->fence.opcode = IB_WR_LOCAL_INV;
	region->registration.wr.opcode = IB_WR_REG_MR;
	region->invalidation.opcode = IB_WR_LOCAL_INV;
	return region;

free_table:
	sg_free_table(&region->table);
free:
	kfree(region);
	return NULL;
}

void rdmaxx_region_destroy(struct rdmaxx_region *region)
{
	if (region->registration.mr)
		rdmaxx_mr_destroy(region->registration.mr);
	sg_free_table(&region->table);
	kfree(region);
}

u32 rdmaxx_region_key(const struct rdmaxx_region *region)
{
	return region->registration.mr->rkey;
}

/* Returns how many entries it filled. */
static u32 rdmaxx_fill_table(struct scatterlist *sg, struct rdmaxx_extent rest)
{
	/* The table is a chain of arrays, whose last entries are the links. */
	const u32 room = SG_MAX_SINGLE_ALLOC - 1;
	u32 count = 0;

	while (rest.length) {
		const u32 filled = rdmaxx_take_fragments(sg, room, &rest, true);

		sg = sg_next(sg + filled - 1);
		count += filled;
	}
	return count;
}

bool rdmaxx_region_map(struct rdmaxx_region *region,
		       const struct rdmaxx_extent *extent,
		       const struct rdmaxx_remote *remote)
{
	struct scatterlist *sg = region->table.sgl;
	struct ib_mr *mr = region->registration.mr;
	int count;

	if (rdmaxx_should_fail())
		return false;
	region->direction = remote->read ? DMA_TO_DEVICE : DMA_FROM_DEVICE;
	region->fragments = rdmaxx_fill_table(sg, *extent);
	count = ib_dma_map_sg(region->device, sg, region->fragments,
			      region->direction);
	if (count <= 0)
		return false;
	/* Bounce buffers can leave gaps, which a region cannot describe. */
	if (ib_map_mr_sg(mr, sg, count, NULL, region->page_size) != count ||
	    offset_in_page(mr->iova) != extent->offset) {
		rdmaxx_region_unmap(region);
		return false;
	}
	mr->iova = remote->address;
	ib_update_fast_reg_key(mr, remote->key & 0xff);
	region->registration.key = mr->rkey;
	region->registration.access =
		remote->read ? IB_ACCESS_REMOTE_READ :
			       IB_ACCESS_LOCAL_WRITE | IB_ACCESS_REMOTE_WRITE;
	region->invalidation.ex.invalidate_rkey = mr->rkey;
	return true;
}

bool rdmaxx_region_revoke(struct rdmaxx_region *region)
{
	if (ib_dereg_mr(region->registration.mr))
		return false;
	region->registration.mr = NULL;
	return true;
}

void rdmaxx_region_unmap(struct rdmaxx_region *region)
{
	if (compat_need_unmap(region->device))
		ib_dma_unmap_sg(region->device, region->table.sgl,
				region->fragments, region->direction);
}

void rdmaxx_chain_fence(struct rdmaxx_chain *chain,
			struct rdmaxx_region *region)
{
	region->fence.ex.invalidate_rkey = region->device_key;
	rdmaxx_chain_append(chain, &region->fence, NULL);
}

void rdmaxx_chain_register(struct rdmaxx_chain *chain,
			   struct rdmaxx_region *region, void *cookie)
{
	region->device_key = region->registration.key;
	rdmaxx_chain_append(chain, &region->registration.wr, cookie);
}

void rdmaxx_chain_invalidate(struct rdmaxx_chain *chain,
			     struct rdmaxx_region *region, void *cookie)
{
	rdmaxx_chain_append(chain, &region->invalidation, cookie);
}
