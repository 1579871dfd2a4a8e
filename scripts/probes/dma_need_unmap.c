// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/* Since Linux 6.16, the DMA API says when unmapping would do nothing. */
#include <linux/dma-mapping.h>

void *probe(void);
void *probe(void)
{
	return dma_need_unmap;
}
