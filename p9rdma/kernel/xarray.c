// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/* The kernel's XArray, for the engine's Table. */
#include <linux/slab.h>
#include <linux/xarray.h>

#include "adaptor.h"

struct xarray *p9rdma_xa_create(void)
{
	struct xarray *array = rdmaxx_alloc(sizeof(*array));

	if (array)
		xa_init(array);
	return array;
}

void p9rdma_xa_destroy(struct xarray *array)
{
	xa_destroy(array);
	kfree(array);
}

void *p9rdma_xa_load(struct xarray *array, u64 index)
{
	return xa_load(array, index);
}

void *p9rdma_xa_find(struct xarray *array, u64 *index)
{
	unsigned long at = *index;
	void *entry = xa_find(array, &at, ULONG_MAX, XA_PRESENT);

	*index = at;
	return entry;
}

bool p9rdma_xa_store(struct xarray *array, u64 index, void *entry)
{
	return !xa_is_err(xa_store(array, index, entry, GFP_KERNEL));
}

void *p9rdma_xa_erase(struct xarray *array, u64 index)
{
	return xa_erase(array, index);
}
