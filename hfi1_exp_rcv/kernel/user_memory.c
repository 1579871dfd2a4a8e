// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/* A process's memory: watching it, pinning it, and copying TID lists. */
#include <linux/mm.h>
#include <linux/mmu_notifier.h>
#include <linux/scatterlist.h>
#include <linux/sched/signal.h>
#include <linux/slab.h>
#include <linux/uaccess.h>

#include "adaptor.h"

struct exp_rcv_notifier {
	struct mmu_interval_notifier interval;
	struct exp_rcv_watch *watch;
	struct task_struct *pinner; /* until the pages are pinned */
};

struct mm_struct *exp_rcv_current_mm(void)
{
	return current->mm;
}

/*
 * A clear may be MADV_DONTNEED or a punched hole; or else reclaim, migration or
 * the split of a huge page, which leave a pinned page where it is. Only the page
 * tables tell, afterwards. Those that pinning itself causes, as by breaking
 * copy-on-write, are of no interest. The OOM reaper may not block, and is
 * followed by an exit. Until then the pins keep DMA safe.
 *
 * The engine notices an unmapping that collides with a call under its own lock.
 */
static bool invalidate(struct mmu_interval_notifier *interval,
		       const struct mmu_notifier_range *range,
		       unsigned long sequence)
{
	struct exp_rcv_notifier *notifier =
		container_of(interval, struct exp_rcv_notifier, interval);

	if (range->event == MMU_NOTIFY_RELEASE) {
		exp_rcv_exiting(notifier->watch);
	} else if (range->event == MMU_NOTIFY_UNMAP &&
		   mmu_notifier_range_blockable(range)) {
		exp_rcv_unmapping(notifier->watch, range->start, range->end);
	} else if (range->event == MMU_NOTIFY_CLEAR &&
		   READ_ONCE(notifier->pinner) != current) {
		mmu_interval_set_seq(interval, sequence);
		exp_rcv_remapping(notifier->watch);
	}
	return true;
}

static const struct mmu_interval_notifier_ops notifier_ops = {
	.invalidate = invalidate,
};

int exp_rcv_notifier_add(struct exp_rcv_watch *watch, u64 address, u64 length,
			 struct exp_rcv_notifier **added)
{
	struct exp_rcv_notifier *notifier = rdmaxx_alloc(sizeof(*notifier));
	int err;

	if (!notifier)
		return -ENOMEM;
	notifier->watch = watch;
	notifier->pinner = current;
	err = mmu_interval_notifier_insert(&notifier->interval, current->mm,
					   address, length, &notifier_ops);
	if (err) {
		rdmaxx_free(notifier);
		return err;
	}
	/* An munmap() that began too early to see us must end before we pin. */
	mmu_interval_read_begin(&notifier->interval);
	*added = notifier;
	return 0;
}

void exp_rcv_notifier_remove(struct exp_rcv_notifier *notifier)
{
	mmu_interval_notifier_remove(&notifier->interval);
	rdmaxx_free(notifier);
}

void exp_rcv_notifier_wait(struct exp_rcv_notifier *notifier)
{
	mmu_interval_read_begin(&notifier->interval);
}

static bool is_run_mapped(u64 address, struct page *first, u32 count)
{
	for (u32 i = 0; i < count; i++, address += PAGE_SIZE) {
		struct page *page;

		if (!get_user_page_fast_only(address, 0, &page))
			return false;
		put_page(page);
		if (page != first + i)
			return false;
	}
	return true;
}

bool exp_rcv_is_mapped(u64 address, const struct exp_rcv_memory *memory)
{
	struct scatterlist *run;
	unsigned int i;

	if (!memory->scatter)
		return is_run_mapped(address, memory->first, memory->pages);
	for_each_sgtable_sg(memory->scatter, run, i) {
		if (!is_run_mapped(address, sg_page(run),
				   run->length / PAGE_SIZE))
			return false;
		address += run->length;
	}
	return true;
}

bool exp_rcv_charge(u32 pages)
{
	u64 pinned = atomic64_add_return(pages, &current->mm->pinned_vm);

	if (pinned <= rlimit(RLIMIT_MEMLOCK) / PAGE_SIZE ||
	    capable(CAP_IPC_LOCK))
		return true;
	exp_rcv_uncharge(current->mm, pages);
	return false;
}

void exp_rcv_uncharge(struct mm_struct *mm, u32 pages)
{
	atomic64_sub(pages, &mm->pinned_vm);
}

int exp_rcv_pin(struct exp_rcv_notifier *notifier, u64 address, u32 count,
		struct page **pages)
{
	int pinned = pin_user_pages_fast(address, count,
					 FOLL_WRITE | FOLL_LONGTERM, pages);

	WRITE_ONCE(notifier->pinner, NULL);
	return pinned;
}

void exp_rcv_unpin_unused(struct page **pages, u32 count)
{
	unpin_user_pages(pages, count);
}

static noinline void unpin_scattered(struct sg_table *scatter)
{
	struct scatterlist *run;
	unsigned int i;

	for_each_sgtable_sg(scatter, run, i)
		unpin_user_page_range_dirty_lock(sg_page(run),
						 run->length / PAGE_SIZE, true);
	exp_rcv_scatter_destroy(scatter);
}

void exp_rcv_unpin(const struct exp_rcv_memory *memory)
{
	if (memory->scatter)
		unpin_scattered(memory->scatter);
	else
		unpin_user_page_range_dirty_lock(memory->first, memory->pages,
						 true);
}

struct sg_table *exp_rcv_scatter_create(struct page **pages, u32 count)
{
	struct sg_table *table = rdmaxx_alloc(sizeof(*table));

	if (table && sg_alloc_table_from_pages(table, pages, count, 0,
					       count * PAGE_SIZE, GFP_KERNEL)) {
		rdmaxx_free(table);
		return NULL;
	}
	return table;
}

void exp_rcv_scatter_destroy(struct sg_table *scatter)
{
	sg_free_table(scatter);
	rdmaxx_free(scatter);
}

bool exp_rcv_get_tids(u32 *tids, u64 tidlist, u32 count)
{
	return !copy_from_user(tids, u64_to_user_ptr(tidlist),
			       count * sizeof(*tids));
}

bool exp_rcv_put_tids(u64 tidlist, const u32 *tids, u32 count)
{
	return !copy_to_user(u64_to_user_ptr(tidlist), tids,
			     count * sizeof(*tids));
}
