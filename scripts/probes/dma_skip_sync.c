// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/* Since Linux 6.12, a device records whether it has an IOMMU, or has bounced. */
#include <linux/dma-map-ops.h>

bool probe(struct device *dev);
bool probe(struct device *dev)
{
	return get_dma_ops(dev) || dev->dma_iommu || dma_dev_need_sync(dev);
}
