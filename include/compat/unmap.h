/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/* How kernels say that a DMA mapping need not be undone. See scripts/probes/. */
#ifndef RDMAXX_COMPAT_UNMAP_H
#define RDMAXX_COMPAT_UNMAP_H

#include <rdma/ib_verbs.h>

#include "probes.h"

#if !HAVE_DMA_NEED_UNMAP && HAVE_DMA_SKIP_SYNC
#include <linux/dma-map-ops.h>
#endif

/*
 * Ask after mapping, since the first bounce changes the answer. Unmapping a list
 * visits each entry even when there is nothing to undo.
 */
static inline bool compat_need_unmap(struct ib_device *device)
{
	struct device *dev __maybe_unused = device->dma_device;

	if (ib_uses_virt_dma(device))
		return false;
#if HAVE_DMA_NEED_UNMAP
	return dma_need_unmap(dev);
#elif HAVE_DMA_SKIP_SYNC
	return get_dma_ops(dev) || dev->dma_iommu || dma_dev_need_sync(dev);
#else
	return true;
#endif
}

#endif /* RDMAXX_COMPAT_UNMAP_H */
