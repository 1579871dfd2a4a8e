// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/* The pages of writes that are gathered. They are apart from the page cache. */
#include <linux/highmem.h>

#include "fs.h"

/* A write that lacks memory goes to the server instead. */
#define GFP_GATHERED (GFP_NOFS | __GFP_ACCOUNT | __GFP_NORETRY | __GFP_NOWARN)
#define FEW_PAGES 16

struct gathered {
	struct p9rdma_data data;
	struct iov_iter iter;
	u32 nr_pages, capacity;
	struct bio_vec pages[];
};

static struct gathered *with_capacity(struct p9rdma_data *data, u32 nr_pages)
{
	struct gathered *old =
		data ? container_of(data, struct gathered, data) : NULL;
	const u32 capacity = nr_pages <= FEW_PAGES ? FEW_PAGES :
						     P9RDMA_MAX_PAGES;
	struct gathered *all;

	if (old && nr_pages <= old->capacity)
		return old;
	all = krealloc(old, struct_size(all, pages, capacity), GFP_GATHERED);
	if (!all)
		return NULL;
	all->data = (struct p9rdma_data){ .start = &all->iter };
	all->capacity = capacity;
	if (!old)
		all->nr_pages = 0;
	return all;
}

bool p9rdma_gather(struct p9rdma_data **to, u32 offset,
		   struct p9rdma_data *from, u32 length)
{
	const u32 end = offset + length,
		  nr_pages = DIV_ROUND_UP(end, PAGE_SIZE);
	struct gathered *all = with_capacity(*to, nr_pages);

	if (!all)
		return false;
	*to = &all->data;
	for (; all->nr_pages < nr_pages; all->nr_pages++) {
		struct page *page = alloc_page(GFP_GATHERED);

		if (!page)
			break;
		all->pages[all->nr_pages] =
			(struct bio_vec){ page, PAGE_SIZE, 0 };
	}
	p9rdma_data_seek(from, 0);
	for (u32 at = offset, part = 1;
	     part && at < end && all->nr_pages >= nr_pages; at += part) {
		part = copy_page_from_iter(
			all->pages[at / PAGE_SIZE].bv_page, offset_in_page(at),
			min_t(u32, end - at, PAGE_SIZE - offset_in_page(at)),
			&from->cursor);
		length -= part;
	}
	iov_iter_bvec(&all->iter, WRITE, all->pages, all->nr_pages,
		      length ? offset : end);
	return !length;
}

void p9rdma_free_gathered(struct p9rdma_data *data)
{
	struct gathered *all = container_of(data, struct gathered, data);

	while (all->nr_pages)
		put_page(all->pages[--all->nr_pages].bv_page);
	kfree(all);
}
