/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/*
 * What every engine and adaptor shares: types, and the few kernel services
 * that the C++ helpers stand on. Valid as C and as C++. The services are
 * in common/kernel/base.c and broken.c, which each module compiles in.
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

#include <rdmaxx/error.h>

/* Set by the build. common/kernel/base.c holds these against the kernel's. */
#define RDMAXX_PAGE_SIZE (1U << RDMAXX_PAGE_SHIFT)
/*
 * A run is adjacent pages within one aligned 64 KiB. It fits the DMA API's
 * default segment and a bounce buffer, and it crosses no memory section.
 */
#define RDMAXX_RUN_PAGES ((0x10000U + RDMAXX_PAGE_SIZE - 1) / RDMAXX_PAGE_SIZE)

/* clang-format off */
#define RDMAXX_ERRNOS(X) \
	X(EINTR, 4) \
	X(EIO, 5) \
	X(E2BIG, 7) \
	X(EBADF, 9) \
	X(ENOMEM, 12) \
	X(EACCES, 13) \
	X(EFAULT, 14) \
	X(EBUSY, 16) \
	X(ENODEV, 19) \
	X(EINVAL, 22) \
	X(ENOSPC, 28) \
	X(EPROTO, 71) \
	X(EOVERFLOW, 75) \
	X(EUSERS, 87) \
	X(EMSGSIZE, 90) \
	X(EPROTONOSUPPORT, 93) \
	X(EADDRINUSE, 98) \
	X(ENETUNREACH, 101) \
	X(ECONNRESET, 104) \
	X(ENOTCONN, 107) \
	X(ETIMEDOUT, 110) \
	X(ECONNREFUSED, 111) \
	X(EHOSTUNREACH, 113) \
	X(ESTALE, 116)

enum rdmaxx_errno {
#define RDMAXX_ERRNO(name, value) RDMAXX_##name = (value),
	RDMAXX_ERRNOS(RDMAXX_ERRNO)
#undef RDMAXX_ERRNO
};

/* clang-format on */

#ifdef __cplusplus
extern "C" {
#endif

struct mutex;
struct page;
struct rdmaxx_lock;

/* Any context. Reports a broken invariant of ours, once, and returns. */
void rdmaxx_broken(const char *file, int line);

/* Any context. Never goes back, even between CPUs. */
u64 rdmaxx_now_us(void);
/* Any context. Cheaper, and as coarse as the kernel's tick. */
u64 rdmaxx_now_ms(void);
/* Sleeps, deaf to signals. */
void rdmaxx_pause(u32 ms);

/* Any context. */
u32 rdmaxx_random_below(u32 bound);
void rdmaxx_random_bytes(void *bytes, u32 length);

/* May sleep. The memory is not cleared, and is fit for DMA. */
RDMAXX_MUST_CHECK void *rdmaxx_alloc(size_t size);
/* Any context. */
void rdmaxx_free(void *memory);

#define RDMAXX_ANY_NODE (-1)

/*
 * May sleep. Fills @pages with @count pages that are adjacent in memory, or
 * takes none. Each is put singly. More than one is costly and may well fail.
 */
RDMAXX_MUST_CHECK bool rdmaxx_pages_alloc(struct page **pages, u32 count,
					  int node);
/* The same, but it takes only what is free already, and reclaims nothing. */
RDMAXX_MUST_CHECK bool rdmaxx_pages_try_alloc(struct page **pages, u32 count,
					      int node);
/* Any context. */
void rdmaxx_page_put(struct page *page);
void rdmaxx_pages_get(struct page *const *pages, u32 count);
void rdmaxx_pages_put(struct page *const *pages, u32 count);
/* Whether anyone else may hold a page that the caller holds once. */
bool rdmaxx_page_is_shared(struct page *page);
u8 *rdmaxx_page_address(struct page *page);
struct page *rdmaxx_page_of(const void *address);

/*
 * A spinlock for process context, and also for soft interrupts in a module that
 * defines RDMAXX_LOCKS_IN_SOFTIRQ. Hold one at a time: they share a class.
 */
RDMAXX_MUST_CHECK struct rdmaxx_lock *rdmaxx_lock_create(void);
void rdmaxx_lock_destroy(struct rdmaxx_lock *lock);
void rdmaxx_lock_acquire(struct rdmaxx_lock *lock);
void rdmaxx_lock_release(struct rdmaxx_lock *lock);

/* For a mutex that the adaptor owns. */
void rdmaxx_mutex_lock(struct mutex *mutex);
void rdmaxx_mutex_unlock(struct mutex *mutex);

#ifdef __cplusplus
}
#endif

#endif /* RDMAXX_H */
