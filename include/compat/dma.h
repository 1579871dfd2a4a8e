/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/* How the DMA API differs between kernels. */
#ifndef RDMAXX_COMPAT_DMA_H
#define RDMAXX_COMPAT_DMA_H

#include <linux/dma-mapping.h>

/*
 * For user memory, which is read with no sync and may be mapped many times.
 * Newer kernels can refuse to bounce it. A macro needs no probe.
 */
#ifdef DMA_ATTR_REQUIRE_COHERENT
#define COMPAT_DMA_ATTR_USER DMA_ATTR_REQUIRE_COHERENT
#else
#define COMPAT_DMA_ATTR_USER 0
#endif

#endif /* RDMAXX_COMPAT_DMA_H */
