// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/* What a device says of itself, and what is made on it without a queue. */
#include <compat/verbs.h>
#include <linux/dma-mapping.h>
#include <linux/topology.h>

#include "faults.h"
#include "qp.h"

struct ib_device *rdmaxx_device_of(const struct rdmaxx_endpoint *endpoint)
{
	return endpoint->id->device;
}

static enum rdmaxx_driver rdmaxx_driver_of(const struct ib_device *device)
{
	switch ((u32)device->ops.driver_id) {
	case RDMA_DRIVER_RXE:
		return RDMAXX_DRIVER_RXE;
	case RDMA_DRIVER_HNS:
		return RDMAXX_DRIVER_HNS;
	case RDMA_DRIVER_CXGB4:
		return RDMAXX_DRIVER_CXGB4;
	case COMPAT_RDMA_DRIVER_ERDMA:
		return RDMAXX_DRIVER_ERDMA;
	case RDMA_DRIVER_MLX5:
		return RDMAXX_DRIVER_MLX5;
	case RDMA_DRIVER_MLX4:
		return RDMAXX_DRIVER_MLX4;
	case RDMA_DRIVER_HFI1:
		return RDMAXX_DRIVER_HFI1;
	case RDMA_DRIVER_OCRDMA:
		return RDMAXX_DRIVER_OCRDMA;
	default:
		return RDMAXX_DRIVER_OTHER;
	}
}

static u32 rdmaxx_region_pages(const struct ib_device *device)
{
	const u32 size = rdmaxx_region_page_size(device);

	return size ? device->attrs.max_fast_reg_page_list_len /
			       (PAGE_SIZE / size) :
		      0;
}

/* Only a bounce buffer limits a mapping's size. Some kernels bounce small ones. */
static bool rdmaxx_mapping_bounces(struct ib_device *device)
{
	return !ib_uses_virt_dma(device) &&
	       (IS_ENABLED(CONFIG_DMA_BOUNCE_UNALIGNED_KMALLOC) ||
		dma_max_mapping_size(device->dma_device) != SIZE_MAX);
}

void rdmaxx_query_device(const struct rdmaxx_endpoint *endpoint,
			 struct rdmaxx_device_limits *limits)
{
	const struct rdma_cm_id *id = endpoint->id;
	struct ib_device *device = id->device;
	const struct ib_device_attr *attrs = &device->attrs;
	const int node = ibdev_to_node(device);

	*limits = (struct rdmaxx_device_limits){
		.queue_depth = attrs->max_qp_wr,
		.completions = attrs->max_cqe,
		.srq_depth = attrs->max_srq && device->ops.post_srq_recv ?
				     attrs->max_srq_wr :
				     0,
		.send_sges = attrs->max_send_sge,
		.read_sges = attrs->max_sge_rd,
		.fast_read_sges = attrs->max_sgl_rd,
		.reads_in_flight = attrs->max_qp_init_rd_atom,
		.peer_reads = attrs->max_qp_rd_atom,
		.region_pages = rdmaxx_region_pages(device),
		.vectors = device->num_comp_vectors,
		.local_cpus = node == NUMA_NO_NODE ? 0 : nr_cpus_node(node),
		.node = node,
		.driver = rdmaxx_driver_of(device),
		.read_needs_region = rdma_protocol_iwarp(device, id->port_num),
		.can_invalidate = attrs->device_cap_flags &
				  IB_DEVICE_MEM_MGT_EXTENSIONS,
		.mapping_merges = !ib_uses_virt_dma(device) &&
				  dma_get_merge_boundary(device->dma_device),
		.mapping_bounces = rdmaxx_mapping_bounces(device),
	};
	rdmaxx_shrink_device(limits);
}

struct ib_pd *rdmaxx_pd_create(struct ib_device *device)
{
	struct ib_pd *pd;

	if (rdmaxx_should_fail())
		return NULL;
	pd = ib_alloc_pd(device, 0);
	return IS_ERR(pd) ? NULL : pd;
}

void rdmaxx_pd_destroy(struct ib_pd *pd)
{
	ib_dealloc_pd(pd);
}

struct ib_mr *rdmaxx_mr_create(struct rdmaxx_qp *qp, u32 pages)
{
	const u32 page_size = rdmaxx_region_page_size(qp->id->device);
	struct ib_mr *mr;

	if (rdmaxx_should_fail() || rdmaxx_out_of_regions(qp->pd))
		return NULL;
	mr = ib_alloc_mr(qp->pd, IB_MR_TYPE_MEM_REG,
			 pages * (PAGE_SIZE / page_size));
	return IS_ERR(mr) ? NULL : mr;
}

void rdmaxx_mr_destroy(struct ib_mr *mr)
{
	ib_dereg_mr(mr);
}
