/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/* Turns pages that follow one another in memory into one fragment. */
#ifndef RDMAXX_COMMON_RUNS_H
#define RDMAXX_COMMON_RUNS_H

#include <linux/mm.h>
#include <linux/scatterlist.h>

#include <compat/dma.h>
#include <rdmaxx/verbs.h>

/* How many of @count pages, from the first, lie in order in one run. */
static inline u32 rdmaxx_run_pages(struct page *const *pages, u32 count)
{
	struct page *first = pages[0];
	u32 n = 1;

	count = min_t(u32, count,
		      RDMAXX_RUN_PAGES - page_to_pfn(first) % RDMAXX_RUN_PAGES);
	while (n < count && pages[n] == first + n)
		n++;
	return n;
}

/*
 * Moves the front of @extent to the array @sg, and returns how many entries it
 * filled: 1 to @room. Each is a run if @merge, and otherwise a page.
 */
static __always_inline u32 rdmaxx_take_fragments(struct scatterlist *sg,
						 u32 room,
						 struct rdmaxx_extent *extent,
						 bool merge)
{
	const u32 end = extent->offset + extent->length;
	struct page **page = extent->pages;
	struct page **const last = page + (end - 1) / PAGE_SIZE;
	struct scatterlist *next = sg;
	u32 covered;

	do {
		compat_sg_clear_dma_flags(next);
		if (merge && page != last && page[1] == page[0] + 1) {
			u32 count = rdmaxx_run_pages(page, last - page + 1);

			sg_set_page(next++, *page, count * PAGE_SIZE, 0);
			page += count;
		} else {
			sg_set_page(next++, *page++, PAGE_SIZE, 0);
		}
	} while (page <= last && next != sg + room);

	/* Those are whole pages, so cut both ends. */
	covered = (page - extent->pages) * PAGE_SIZE;
	sg->offset = extent->offset;
	sg->length -= extent->offset;
	next[-1].length -= covered - min(covered, end);
	*extent = (struct rdmaxx_extent){ page, 0, end - min(covered, end) };
	return next - sg;
}

#endif /* RDMAXX_COMMON_RUNS_H */
