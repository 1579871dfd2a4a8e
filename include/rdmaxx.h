/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/*
 * What every engine and adaptor shares: types, and the few kernel services
 * that the C++ helpers stand on. Valid as C and as C++. The services are
 * in adaptor/base.c and adaptor/broken.c, which each module compiles in.
 */
#ifndef RDMAXX_H
#define RDMAXX_H

#ifdef __cplusplus
#include <rdmaxx/types.hpp>
#else
#include <linux/build_bug.h>
#include <linux/types.h>
#define RDMAXX_MUST_CHECK __must_check
#endif

/* Set by the build. adaptor/base.c holds these against the kernel's. */
#define RDMAXX_PAGE_SIZE (1U << RDMAXX_PAGE_SHIFT)

enum rdmaxx_errno {
	RDMAXX_EINTR = 4,
	RDMAXX_EIO = 5,
	RDMAXX_E2BIG = 7,
	RDMAXX_EBADF = 9,
	RDMAXX_ENOMEM = 12,
	RDMAXX_EFAULT = 14,
	RDMAXX_EBUSY = 16,
	RDMAXX_EINVAL = 22,
	RDMAXX_ENOSPC = 28,
	RDMAXX_EPROTO = 71,
	RDMAXX_EOVERFLOW = 75,
	RDMAXX_EMSGSIZE = 90,
	RDMAXX_ENOTCONN = 107,
};

#ifdef __cplusplus
extern "C" {
#endif

struct page;
struct rdmaxx_lock;

/* Any context. Reports a broken invariant of ours, once, and returns. */
void rdmaxx_broken(const char *file, int line);

/* May sleep. The memory is not cleared, and is fit for DMA. */
RDMAXX_MUST_CHECK void *rdmaxx_alloc(size_t size);
/* Any context. */
void rdmaxx_free(void *memory);

/*
 * May sleep. Fills @pages with @count pages that are adjacent in memory, or
 * takes none. Each is put singly. More than one is costly and may well fail.
 */
RDMAXX_MUST_CHECK bool rdmaxx_pages_alloc(struct page **pages, u32 count);
/* Any context. */
void rdmaxx_page_put(struct page *page);
u8 *rdmaxx_page_address(struct page *page);
struct page *rdmaxx_page_of(const void *address);

/* A spinlock for process context. Hold one at a time: they share a class. */
RDMAXX_MUST_CHECK struct rdmaxx_lock *rdmaxx_lock_create(void);
void rdmaxx_lock_destroy(struct rdmaxx_lock *lock);
void rdmaxx_lock_acquire(struct rdmaxx_lock *lock);
void rdmaxx_lock_release(struct rdmaxx_lock *lock);

#ifdef __cplusplus
}
#endif

#endif /* RDMAXX_H */
