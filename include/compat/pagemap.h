/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/* How writeback, splicing and pinning differ between kernels. See scripts/probes/. */
#ifndef RDMAXX_COMPAT_PAGEMAP_H
#define RDMAXX_COMPAT_PAGEMAP_H

#include <linux/mm.h>
#include <linux/pagemap.h>
#include <linux/splice.h>
#include <linux/uio.h>
#include <linux/writeback.h>

#include "probes.h"

struct compat_writeback {
	/* The folio is locked, and was dirty. */
	void (*write)(struct compat_writeback *writeback, struct folio *folio);
};

#if HAVE_WRITEBACK_ITER

static inline void compat_write_folios(struct address_space *mapping,
				       struct writeback_control *wbc,
				       struct compat_writeback *writeback)
{
	struct folio *folio = NULL;
	int err = 0;

	while ((folio = writeback_iter(mapping, wbc, folio, &err)))
		writeback->write(writeback, folio);
}

#else

static inline int compat_write_folio(struct folio *folio,
				     struct writeback_control *wbc, void *data)
{
	struct compat_writeback *writeback = data;

	writeback->write(writeback, folio);
	return 0;
}

static inline int compat_write_page(struct page *page,
				    struct writeback_control *wbc, void *data)
{
	return compat_write_folio(page_folio(page), wbc, data);
}

/* The callback has taken a folio since Linux 6.3. */
static inline void compat_write_folios(struct address_space *mapping,
				       struct writeback_control *wbc,
				       struct compat_writeback *writeback)
{
	write_cache_pages(mapping, wbc,
			  __builtin_choose_expr(
				  __same_type(&compat_write_page, writepage_t),
				  compat_write_page, compat_write_folio),
			  writeback);
}

#endif

#if HAVE_FOLIO_ORDER_RANGE
#define compat_allow_folios(mapping, largest_order) \
	mapping_set_folio_order_range(mapping, 0, largest_order)
#else
#define compat_allow_folios(mapping, largest_order) ((void)0)
#endif

#if HAVE_SPLICE_FILE_RANGE
#define compat_splice_copy splice_copy_file_range
#else
#define compat_splice_copy(...) generic_copy_file_range(__VA_ARGS__, 0)
#endif

#if HAVE_COPY_SPLICE_READ

/* A splice_read() that goes through read_iter(). */
#define COMPAT_SPLICE_READ copy_splice_read

/* Whether the pages behind @iter must be held, for another task to reach them. */
#define compat_must_pin(iter) user_backed_iter(iter)

static inline ssize_t compat_pin_pages(struct iov_iter *iter,
				       struct page **pages, size_t length,
				       u32 max_pages, size_t *offset)
{
	return iov_iter_extract_pages(iter, &pages, length, max_pages, 0,
				      offset);
}

static inline void compat_unpin_page(struct page *page, bool dirty)
{
	unpin_user_pages_dirty_lock(&page, 1, dirty);
}

#else

#define COMPAT_SPLICE_READ generic_file_splice_read
#define compat_must_pin(iter) (user_backed_iter(iter) || iov_iter_is_pipe(iter))
#define compat_pin_pages iov_iter_get_pages2

static inline void compat_unpin_page(struct page *page, bool dirty)
{
	if (dirty)
		set_page_dirty_lock(page);
	put_page(page);
}

#endif

#endif /* RDMAXX_COMPAT_PAGEMAP_H */
