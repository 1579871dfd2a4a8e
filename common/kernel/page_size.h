/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/* A device's pages need not be the kernel's, and not every driver checks. */
#ifndef RDMAXX_COMMON_PAGE_SIZE_H
#define RDMAXX_COMMON_PAGE_SIZE_H

#include <linux/log2.h>
#include <linux/types.h>

/*
 * The largest size in @page_size_cap that divides @page_size, or 0. A driver
 * that states none takes the kernel's.
 */
static inline u32 rdmaxx_fit_page_size(u64 page_size_cap, u32 page_size)
{
	const u32 fitting = page_size_cap & (2 * page_size - 1);

	if (!page_size_cap)
		return page_size;
	return fitting ? rounddown_pow_of_two(fitting) : 0;
}

#endif /* RDMAXX_COMMON_PAGE_SIZE_H */
