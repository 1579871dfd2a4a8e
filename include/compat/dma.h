/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/* How the DMA API differs between kernels. */
#ifndef RDMAXX_COMPAT_DMA_H
#define RDMAXX_COMPAT_DMA_H

#include <linux/dma-mapping.h>
#include <linux/scatterlist.h>

/*
 * For user memory, which is read with no sync and may be mapped many times.
 * Newer kernels can refuse to bounce it. A macro needs no probe.
 */
#ifdef DMA_ATTR_REQUIRE_COHERENT
#define COMPAT_DMA_ATTR_USER DMA_ATTR_REQUIRE_COHERENT
#else
#define COMPAT_DMA_ATTR_USER 0
#endif

/*
 * For mappings that share a cache line which the CPU leaves alone until all are
 * undone. Without it, DMA debug takes more than seven for a leak.
 */
#ifdef DMA_ATTR_DEBUGGING_IGNORE_CACHELINES
#define COMPAT_DMA_ATTR_SHARED_LINES DMA_ATTR_DEBUGGING_IGNORE_CACHELINES
#else
#define COMPAT_DMA_ATTR_SHARED_LINES 0
#endif

/*
 * For an entry that is used again. An IOMMU mapping that was bounced marks its
 * list, and unmapping leaves the mark, which would misdirect the next unmapping.
 */
static inline void compat_sg_clear_dma_flags(struct scatterlist *sg)
{
#ifdef CONFIG_NEED_SG_DMA_FLAGS
	sg->dma_flags = 0;
#endif
}

#endif /* RDMAXX_COMPAT_DMA_H */
