/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/*
 * In place of the hfi1 driver's header of this name: the fields and functions
 * that its expected-receive code uses, under the names that it uses. Both that
 * code and our adaptor compile against this, unchanged.
 */
#ifndef RDMAXX_MODEL_HFI_H
#define RDMAXX_MODEL_HFI_H

#include <linux/io.h>
#include <linux/mmu_notifier.h>
#include <linux/pci.h>
#include <linux/sizes.h>
#include <linux/uaccess.h>
#include <rdma/hfi/hfi1_user.h>

#define CCE_REVISION 0
#define HFI1_MAX_SHARED_CTXTS 8
#define HFI1_PRESENT 1
#define MAX_EXPECTED_BUFFER SZ_2M
#define HFI1_CAP_UGET_MASK(flags, name) ((flags) & (HFI1_CAP_##name))

enum { PT_EXPECTED, PT_EAGER, PT_INVALID_FLUSH, PT_INVALID };

struct hfi1_devdata {
	struct pci_dev *pcidev;
	u8 __iomem *kregbase1;
	void __iomem *rcvarray_wc;
	unsigned long *events;
	u32 flags;
	u32 first_dyn_alloc_ctxt;
	u32 num_rcv_contexts;
	struct {
		u32 group_size;
	} rcv_entries;
};

struct exp_tid_set {
	struct list_head list;
	u32 count;
};

struct hfi1_ctxtdata {
	struct hfi1_devdata *dd;
	unsigned long flags;
	unsigned long in_use; /* a bit for each sub-context */
	u16 ctxt;
	u16 subctxt_cnt;
	u16 subctxt_id;
	u16 expected_base;
	u16 expected_count;
	int numa_id;

	struct mutex exp_mutex; /* guards the groups */
	struct tid_group *groups;
	struct exp_tid_set tid_group_list, tid_used_list, tid_full_list;
};

struct hfi1_filedata {
	struct hfi1_ctxtdata *uctxt;
	struct tid_rb_node **entry_to_rb;
	u16 subctxt;
	bool use_mn;

	spinlock_t tid_lock; /* guards the counts */
	u32 tid_limit, tid_used, tid_n_pinned;

	spinlock_t invalid_lock; /* guards the list */
	u32 *invalid_tids;
	u32 invalid_tid_idx;
};

#define dd_dev_err(dd, ...) dev_dbg(&(dd)->pcidev->dev, __VA_ARGS__)

static inline unsigned long uctxt_offset(struct hfi1_ctxtdata *uctxt)
{
	return uctxt->ctxt * HFI1_MAX_SHARED_CTXTS;
}

static inline void flush_wc(void)
{
	wmb(); /* SFENCE */
}

/* The real one wipes a closed context, which would hide a forgotten entry. */
static inline void hfi1_clear_tids(struct hfi1_ctxtdata *uctxt)
{
}

void hfi1_put_tid(struct hfi1_devdata *dd, u32 index, u32 type,
		  unsigned long address, u16 order);

void hfi1_exp_tid_group_init(struct hfi1_ctxtdata *uctxt);
int hfi1_alloc_ctxt_rcv_groups(struct hfi1_ctxtdata *uctxt);
void hfi1_free_ctxt_rcv_groups(struct hfi1_ctxtdata *uctxt);

bool hfi1_can_pin_pages(struct hfi1_devdata *dd, struct mm_struct *mm, u32 held,
			u32 more);
int hfi1_acquire_user_pages(struct mm_struct *mm, unsigned long address,
			    size_t count, bool writable, struct page **pages);
void hfi1_release_user_pages(struct mm_struct *mm, struct page **pages,
			     size_t count, bool dirty);

int hfi1_user_exp_rcv_init(struct hfi1_filedata *fd,
			   struct hfi1_ctxtdata *uctxt);
void hfi1_user_exp_rcv_free(struct hfi1_filedata *fd);
int hfi1_user_exp_rcv_setup(struct hfi1_filedata *fd,
			    struct hfi1_tid_info *info);
int hfi1_user_exp_rcv_clear(struct hfi1_filedata *fd,
			    struct hfi1_tid_info *info);
int hfi1_user_exp_rcv_invalid(struct hfi1_filedata *fd,
			      struct hfi1_tid_info *info);

#endif /* RDMAXX_MODEL_HFI_H */
