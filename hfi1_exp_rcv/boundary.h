/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/*
 * What the engine and the adaptor offer each other. Valid as C and as C++.
 *
 * The adaptor makes one call at a time on a file, notifications apart. Locks
 * nest as: that file's, mmap_lock, the context's. A notification takes the
 * last, so under it nothing may allocate with reclaim or touch user memory.
 */
#ifndef HFI1_EXP_RCV_BOUNDARY_H
#define HFI1_EXP_RCV_BOUNDARY_H

#include <rdmaxx.h>

#ifdef __cplusplus
extern "C" {
#endif

/* The adaptor's. */
struct exp_rcv_chip; /* one context's way to the device, and its lock */
struct exp_rcv_notifier;
struct hfi1_exp_rcv;
struct mm_struct;
struct sg_table;

/* The engine's. */
struct exp_rcv_context;
struct exp_rcv_file;
struct exp_rcv_watch;

struct exp_rcv_geometry {
	u32 base;
	u32 count;
	u32 max_pages; /* in one DMA mapping */
	u16 page_stride; /* between the structs of adjacent pages */
	bool merges; /* an IOMMU can make scattered pages one range */
};

/* The pinned pages behind one entry. */
struct exp_rcv_memory {
	struct page *first;
	struct sg_table *scatter; /* null if the pages are adjacent */
	u64 dma;
	u32 pages;
};

struct exp_rcv_request {
	u64 address;
	u64 tidlist;
	u32 count;
	u32 length;
};

static_assert(sizeof(struct exp_rcv_geometry) == 16);
static_assert(sizeof(struct exp_rcv_memory) == 32);
static_assert(sizeof(struct exp_rcv_request) == 24);

/* The engine. Each may sleep, and an int is 0 or a negative errno. */

int exp_rcv_context_create(struct exp_rcv_chip *chip,
			   const struct exp_rcv_geometry *geometry,
			   struct exp_rcv_context **context);
/* After its last file. */
void exp_rcv_context_destroy(struct exp_rcv_context *context);

int exp_rcv_file_create(struct hfi1_exp_rcv *handle,
			struct exp_rcv_context *context, u32 quota,
			bool caching, struct exp_rcv_file **file);
void exp_rcv_file_destroy(struct exp_rcv_file *file);

int exp_rcv_update(struct exp_rcv_file *file, struct exp_rcv_request *request);
int exp_rcv_free(struct exp_rcv_file *file, u64 tidlist, u32 count);
int exp_rcv_read_invalid(struct exp_rcv_file *file, u64 tidlist, u32 *count);

/* Notifications: [start, end) is about to be unmapped, or everything is. */
void exp_rcv_unmapping(struct exp_rcv_watch *watch, u64 start, u64 end);
void exp_rcv_exiting(struct exp_rcv_watch *watch);
/* Its addresses stay, but may get other pages. Never sleeps, and takes no lock. */
void exp_rcv_remapping(struct exp_rcv_watch *watch);

/* The adaptor: chip.c. The context's lock, and then what needs it. */

void exp_rcv_lock(struct exp_rcv_chip *chip);
void exp_rcv_unlock(struct exp_rcv_chip *chip);

/* A write-combined store. @index counts from the start of the RcvArray. */
void exp_rcv_write(struct exp_rcv_chip *chip, u32 index, u64 word);
/* Four of them. */
void exp_rcv_write_quad(struct exp_rcv_chip *chip, u32 index, const u64 *words);
/* Sends the stores so far on their way. */
void exp_rcv_fence(void);
/* Returns once the chip has seen all that was fenced. */
void exp_rcv_flush(struct exp_rcv_chip *chip);

/* Sets memory->dma to one range, never bounced. Returns 0, -ENOMEM or -EFAULT. */
RDMAXX_MUST_CHECK int exp_rcv_map(struct exp_rcv_chip *chip,
				  struct exp_rcv_memory *memory);
void exp_rcv_unmap(struct exp_rcv_chip *chip,
		   const struct exp_rcv_memory *memory);

/* The adaptor: user_memory.c. Each may sleep. */

struct mm_struct *exp_rcv_current_mm(void);

/*
 * Tells @watch of the caller's range, and keeps its mm_struct, until removed.
 * Both wait for notifications that are under way. Returns 0, -ENOMEM or -EINTR.
 */
RDMAXX_MUST_CHECK int exp_rcv_notifier_add(struct exp_rcv_watch *watch,
					   u64 address, u64 length,
					   struct exp_rcv_notifier **notifier);
void exp_rcv_notifier_remove(struct exp_rcv_notifier *notifier);
/* Returns once the changes that exp_rcv_remapping() told of have been made. */
void exp_rcv_notifier_wait(struct exp_rcv_notifier *notifier);
/* Takes no lock. Whether the caller has just those pages at @address. */
bool exp_rcv_is_mapped(u64 address, const struct exp_rcv_memory *memory);

/* Counts pages against the caller's RLIMIT_MEMLOCK, if they fit. */
RDMAXX_MUST_CHECK bool exp_rcv_charge(u32 pages);
void exp_rcv_uncharge(struct mm_struct *mm, u32 pages);

/* Returns how many leading pages it pinned, or a negative errno. */
RDMAXX_MUST_CHECK int exp_rcv_pin(struct exp_rcv_notifier *notifier,
				  u64 address, u32 count, struct page **pages);
/* For pages that the chip never knew of. */
void exp_rcv_unpin_unused(struct page **pages, u32 count);
/* Marks the pages dirty too, and frees memory->scatter. */
void exp_rcv_unpin(const struct exp_rcv_memory *memory);

RDMAXX_MUST_CHECK struct sg_table *exp_rcv_scatter_create(struct page **pages,
							  u32 count);
void exp_rcv_scatter_destroy(struct sg_table *scatter);

RDMAXX_MUST_CHECK bool exp_rcv_get_tids(u32 *tids, u64 tidlist, u32 count);
RDMAXX_MUST_CHECK bool exp_rcv_put_tids(u64 tidlist, const u32 *tids,
					u32 count);

/* The adaptor: counters.c. Each counts, and traces, a whole batch. */

/* @partial: the buffer has more pages than these. */
void exp_rcv_note_programmed(struct exp_rcv_chip *chip, u64 address,
			     u32 entries, u32 pages, bool partial);
void exp_rcv_note_invalidated(struct exp_rcv_chip *chip, u64 address,
			      u32 entries, u32 pages);
/* @pages leaves out those of entries that had been invalidated. */
void exp_rcv_note_freed(struct exp_rcv_chip *chip, u32 entries, u32 pages);
void exp_rcv_note_memory(struct exp_rcv_chip *chip, s64 change);
void exp_rcv_note_error(struct exp_rcv_chip *chip, enum rdmaxx_error cause);

/* The adaptor: module.c. */

bool exp_rcv_may_pin(struct hfi1_exp_rcv *handle, u32 held, u32 more);
/* Shows the user whether there are invalidations to read. */
void exp_rcv_set_event(struct hfi1_exp_rcv *handle, bool pending);

#ifdef __cplusplus
}
#endif

#endif /* HFI1_EXP_RCV_BOUNDARY_H */
