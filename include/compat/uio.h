/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/* How a caller's buffer differs between kernels. See scripts/probes/. */
#ifndef RDMAXX_COMPAT_UIO_H
#define RDMAXX_COMPAT_UIO_H

#include <linux/sched.h>
#include <linux/uio.h>

#include "probes.h"

/* Takes no references. Where the kernel cannot do that, finds nothing. */
static inline ssize_t compat_extract_pages(struct iov_iter *iter,
					   struct page **pages, size_t length,
					   u32 max_pages, size_t *offset)
{
#if HAVE_EXTRACT_PAGES
	return iov_iter_extract_pages(iter, &pages, length, max_pages, 0,
				      offset);
#else
	return 0;
#endif
}

static inline bool compat_task_uses_io_uring(void)
{
#ifdef CONFIG_IO_URING
	return current->io_uring;
#else
	return false;
#endif
}

#endif /* RDMAXX_COMPAT_UIO_H */
