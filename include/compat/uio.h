/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/* How a caller's buffer differs between kernels. See scripts/probes/. */
#ifndef RDMAXX_COMPAT_UIO_H
#define RDMAXX_COMPAT_UIO_H

#include <linux/bvec.h>
#include <linux/mm.h>
#include <linux/sched.h>
#include <linux/uio.h>

#include "probes.h"

/* Takes no references. Where the kernel cannot do that, finds only a bvec's pages. */
static inline ssize_t compat_extract_pages(struct iov_iter *iter,
					   struct page **pages, size_t length,
					   u32 max_pages, size_t *offset)
{
#if HAVE_EXTRACT_PAGES
	return iov_iter_extract_pages(iter, &pages, length, max_pages, 0,
				      offset);
#else
	size_t found = 0;

	length = iov_iter_is_bvec(iter) ? min(length, iov_iter_count(iter)) : 0;
	for (u32 i = 0; i < max_pages && found < length; i++) {
		const struct bio_vec *segment = iter->bvec;
		const size_t at = segment->bv_offset + iter->iov_offset;
		const size_t part =
			min3(length - found, segment->bv_len - iter->iov_offset,
			     (size_t)(PAGE_SIZE - offset_in_page(at)));

		if (!i)
			*offset = offset_in_page(at);
		else if (offset_in_page(at) || offset_in_page(*offset + found))
			break;
		pages[i] = nth_page(segment->bv_page, at / PAGE_SIZE);
		iov_iter_advance(iter, part);
		found += part;
	}
	return found;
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
