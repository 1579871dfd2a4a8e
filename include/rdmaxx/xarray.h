/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/* The kernel's XArray. Valid as C and as C++; defined in common/kernel/xarray.c. */
#ifndef RDMAXX_XARRAY_H
#define RDMAXX_XARRAY_H

#include <rdmaxx.h>

#ifdef __cplusplus
extern "C" {
#endif

struct xarray;

/* May sleep. As the XArray's own, but that a failed store gives false. */
RDMAXX_MUST_CHECK struct xarray *rdmaxx_xa_create(void);
void rdmaxx_xa_destroy(struct xarray *array);
void *rdmaxx_xa_load(struct xarray *array, u64 index);
void *rdmaxx_xa_find(struct xarray *array, u64 *index);
RDMAXX_MUST_CHECK bool rdmaxx_xa_store(struct xarray *array, u64 index,
				       void *entry);
void *rdmaxx_xa_erase(struct xarray *array, u64 index);

#ifdef __cplusplus
}
#endif

#endif /* RDMAXX_XARRAY_H */
