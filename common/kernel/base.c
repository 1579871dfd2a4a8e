// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/* The kernel behind rdmaxx.h. One file in each module includes this. */
#include <linux/delay.h>
#include <linux/errno.h>
#include <linux/mm.h>
#include <linux/mutex.h>
#include <linux/random.h>
#include <linux/slab.h>
#include <linux/timekeeping.h>
#include <linux/spinlock.h>

#include <rdmaxx.h>

#include "faults.h"
#include "gfp.h"

static_assert(RDMAXX_PAGE_SIZE == PAGE_SIZE);
static_assert(RDMAXX_ANY_NODE == NUMA_NO_NODE);
#define RDMAXX_DIFFERS(name, value) ((name) != (value)) ||
static_assert(!(RDMAXX_ERRNOS(RDMAXX_DIFFERS) false));

struct rdmaxx_lock {
	spinlock_t lock; /* guards the state in one Locked<T> */
};

u64 rdmaxx_now_us(void)
{
	return div_u64(ktime_get_ns(), NSEC_PER_USEC);
}

u64 rdmaxx_now_ms(void)
{
	return jiffies64_to_msecs(get_jiffies_64());
}

void rdmaxx_pause(u32 ms)
{
	fsleep(ms * USEC_PER_MSEC);
}

u32 rdmaxx_random_below(u32 bound)
{
	return reciprocal_scale(get_random_u32(), bound);
}

void rdmaxx_random_bytes(void *bytes, u32 length)
{
	get_random_bytes(bytes, length);
}

void *rdmaxx_alloc(size_t size)
{
	return rdmaxx_should_fail() ? NULL : kmalloc(size, RDMAXX_GFP);
}

void rdmaxx_free(void *memory)
{
	kfree(memory);
}

static bool rdmaxx_pages_alloc_as(struct page **pages, u32 count, int node,
				  gfp_t gfp)
{
	const unsigned int order = order_base_2(count);
	struct page *first;

	if (rdmaxx_should_fail())
		return false;
	first = alloc_pages_node(node, gfp, order);
	if (!first)
		return false;
	split_page(first, order);
	for (u32 i = 0; i < count; i++)
		pages[i] = first + i;
	for (u32 i = count; i < BIT(order); i++)
		__free_page(first + i);
	return true;
}

bool rdmaxx_pages_alloc(struct page **pages, u32 count, int node)
{
	return rdmaxx_pages_alloc_as(pages, count, node,
				     RDMAXX_GFP | __GFP_RETRY_MAYFAIL);
}

bool rdmaxx_pages_try_alloc(struct page **pages, u32 count, int node)
{
	const gfp_t gfp = (RDMAXX_GFP & ~__GFP_RECLAIM) | __GFP_NOMEMALLOC;

	return rdmaxx_pages_alloc_as(pages, count, node, gfp);
}

void rdmaxx_page_put(struct page *page)
{
	put_page(page);
}

void rdmaxx_pages_get(struct page *const *pages, u32 count)
{
	while (count--)
		get_page(*pages++);
}

void rdmaxx_pages_put(struct page *const *pages, u32 count)
{
	while (count--)
		put_page(*pages++);
}

bool rdmaxx_page_is_shared(struct page *page)
{
	return PageCompound(page) || page_count(page) != 1;
}

u8 *rdmaxx_page_address(struct page *page)
{
	return page_address(page);
}

struct page *rdmaxx_page_of(const void *address)
{
	return virt_to_page(address);
}

struct rdmaxx_lock *rdmaxx_lock_create(void)
{
	struct rdmaxx_lock *lock = rdmaxx_alloc(sizeof(*lock));

	if (lock)
		spin_lock_init(&lock->lock);
	return lock;
}

void rdmaxx_lock_destroy(struct rdmaxx_lock *lock)
{
	kfree(lock);
}

void rdmaxx_lock_acquire(struct rdmaxx_lock *lock) __acquires(&lock->lock)
{
	if (__is_defined(RDMAXX_LOCKS_IN_SOFTIRQ))
		spin_lock_bh(&lock->lock);
	else
		spin_lock(&lock->lock);
}

void rdmaxx_lock_release(struct rdmaxx_lock *lock) __releases(&lock->lock)
{
	if (__is_defined(RDMAXX_LOCKS_IN_SOFTIRQ))
		spin_unlock_bh(&lock->lock);
	else
		spin_unlock(&lock->lock);
}

void rdmaxx_mutex_lock(struct mutex *mutex)
{
	mutex_lock(mutex);
}

void rdmaxx_mutex_unlock(struct mutex *mutex)
{
	mutex_unlock(mutex);
}
