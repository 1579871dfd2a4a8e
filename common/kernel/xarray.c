// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/* The kernel's XArray, for an engine's Table. */
#include <linux/slab.h>
#include <linux/xarray.h>

#include <rdmaxx/xarray.h>

struct xarray *rdmaxx_xa_create(void)
{
	struct xarray *array = rdmaxx_alloc(sizeof(*array));

	if (array)
		xa_init(array);
	return array;
}

void rdmaxx_xa_destroy(struct xarray *array)
{
	xa_destroy(array);
	kfree(array);
}

void *rdmaxx_xa_load(struct xarray *array, u64 index)
{
	return xa_load(array, index);
}

void *rdmaxx_xa_find(struct xarray *array, u64 *index)
{
	unsigned long at = *index;
	void *entry = xa_find(array, &at, ULONG_MAX, XA_PRESENT);

	*index = at;
	return entry;
}

bool rdmaxx_xa_store(struct xarray *array, u64 index, void *entry)
{
	return !xa_is_err(xa_store(array, index, entry, GFP_KERNEL));
}

void *rdmaxx_xa_erase(struct xarray *array, u64 index)
{
	return xa_erase(array, index);
}
