// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/*
 * Buffers for the calls that nfsd must have in one piece. Only a call that nfsd
 * is working on has one, so no client can keep them from the others. One is
 * made at loading and never freed, as fragmented memory may yield no more.
 *
 * Not a mempool, which would allocate and clear a buffer for every call; and not
 * vmalloc memory, which the kernel's Kerberos code cannot take.
 */
#include <linux/mm.h>

#include <common/kernel/faults.h>

#include "adaptor.h"

#define FLAT_PAGES DIV_ROUND_UP(COMPAT_NFSD_FLAT_CALL_SIZE, PAGE_SIZE)

static DEFINE_SPINLOCK(spares_lock);
static LIST_HEAD(spares); /* linked through their first bytes */
static unsigned long nr_spares;

static void *take_spare(unsigned long leave)
{
	struct list_head *spare = NULL;
	unsigned long flags;

	spin_lock_irqsave(&spares_lock, flags);
	if (nr_spares > leave) {
		spare = spares.next;
		list_del(spare);
		WRITE_ONCE(nr_spares, nr_spares - 1);
	}
	spin_unlock_irqrestore(&spares_lock, flags);
	return spare;
}

static void *allocate(gfp_t effort)
{
	return alloc_pages_exact(COMPAT_NFSD_FLAT_CALL_SIZE,
				 GFP_KERNEL | __GFP_NOWARN | effort);
}

u8 *svcrdma_flat_get(u32 length)
{
	if (WARN_ON_ONCE(length > COMPAT_NFSD_FLAT_CALL_SIZE) ||
	    rdmaxx_should_fail())
		return NULL;
	return take_spare(0) ?: allocate(__GFP_NORETRY);
}

void svcrdma_flat_put(u8 *buffer)
{
	unsigned long flags;

	spin_lock_irqsave(&spares_lock, flags);
	list_add((struct list_head *)buffer, &spares);
	WRITE_ONCE(nr_spares, nr_spares + 1);
	spin_unlock_irqrestore(&spares_lock, flags);
}

/* Without it, the first buffer that a call does get is the one kept. */
void __init svcrdma_flat_reserve(void)
{
	u8 *first = FLAT_PAGES ? allocate(__GFP_RETRY_MAYFAIL) : NULL;

	if (first)
		svcrdma_flat_put(first);
}

unsigned long svcrdma_flat_spare_pages(void)
{
	return (max(READ_ONCE(nr_spares), 1UL) - 1) * FLAT_PAGES;
}

/* Frees the spares, all but @leave of them. Returns how many pages that was. */
unsigned long svcrdma_flat_free(unsigned long leave)
{
	unsigned long freed = 0;
	void *spare;

	while ((spare = take_spare(leave))) {
		free_pages_exact(spare, COMPAT_NFSD_FLAT_CALL_SIZE);
		freed += FLAT_PAGES;
	}
	return freed;
}
