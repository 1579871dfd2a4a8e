// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/* The memory of a read or a write. */
#include <linux/bvec.h>
#include <linux/mm.h>
#include <linux/sched/signal.h>

#include <compat/uio.h>

#include "adaptor.h"

void p9rdma_data_seek(struct p9rdma_data *data, u32 offset)
{
	data->cursor = *data->start;
	if (offset)
		iov_iter_advance(&data->cursor, offset);
}

bool p9rdma_data_copy(struct p9rdma_data *data, void *buffer, u32 length)
{
	struct iov_iter *cursor = &data->cursor;

	if (iov_iter_rw(cursor) == WRITE)
		return copy_from_iter(buffer, length, cursor) == length;
	return copy_to_iter(buffer, length, cursor) == length;
}

/*
 * netfs gives each page of a direct I/O a segment of its own, and extracting
 * those one by one takes 50,000 instructions a MiB. Returns the bytes taken.
 */
static size_t take_whole_pages(struct iov_iter *cursor, struct page **pages,
			       size_t most)
{
	const struct bio_vec *segment = cursor->bvec;
	size_t count = 0;

	if (!iov_iter_is_bvec(cursor) || cursor->iov_offset)
		return 0;
	most = min(most, iov_iter_count(cursor)) / PAGE_SIZE;
	for (; count < most; segment++) {
		if (segment->bv_offset || segment->bv_len != PAGE_SIZE)
			break;
		pages[count++] = segment->bv_page;
	}
	/* Advancing would walk the segments again. */
	iov_iter_bvec(cursor, iov_iter_rw(cursor), segment,
		      cursor->nr_segs - count,
		      iov_iter_count(cursor) - count * PAGE_SIZE);
	return count * PAGE_SIZE;
}

/* netfs has pinned a user's pages by now. Any that were not get copied. */
void p9rdma_data_pages(struct p9rdma_data *data, struct rdmaxx_extent *extent,
		       u32 length, u32 max_pages)
{
	struct iov_iter *cursor = &data->cursor;
	ssize_t found =
		take_whole_pages(cursor, extent->pages,
				 min_t(size_t, length, max_pages * PAGE_SIZE));
	size_t offset = 0;

	if (!found && !user_backed_iter(cursor) && !data->must_copy)
		found = compat_extract_pages(cursor, extent->pages, length,
					     max_pages, &offset);
	extent->offset = offset;
	extent->length = max_t(ssize_t, found, 0);
}

/* netfs writes the page cache back through other kinds of iterator, or marks it. */
bool p9rdma_data_is_callers(struct p9rdma_data *data)
{
	const struct iov_iter *iter = data->start;

	return user_backed_iter(iter) ||
	       (iov_iter_is_bvec(iter) &&
		!folio_test_writeback(page_folio(iter->bvec->bv_page)));
}

/*
 * An anonymous page that was pinned for a read is in one address space alone.
 * That may be shared beyond the dying threads, as by vfork(); and a buffer that
 * is registered with io_uring may be another process's.
 */
bool p9rdma_pages_die_with_task(struct page *const *pages, u32 count)
{
	if (!current->mm || compat_task_uses_io_uring() ||
	    atomic_read(&current->mm->mm_users) > get_nr_threads(current))
		return false;
	while (count--) {
		if (!folio_test_anon(page_folio(*pages++)))
			return false;
	}
	return true;
}
