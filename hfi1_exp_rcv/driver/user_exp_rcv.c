// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/*
 * Takes the place of the hfi1 driver's file of this name, and passes its five
 * calls to hfi1_exp_rcv.ko. Built only with that driver: see scripts/hfi1.sh.
 */
#include <linux/dma-mapping.h>
#include <linux/sizes.h>

#include "hfi1_exp_rcv.h"
#include "user_exp_rcv.h"

/* The driver leaves fd->entry_to_rb to this file, so the handle lives there. */
static struct hfi1_exp_rcv *handle_of(struct hfi1_filedata *fd)
{
	/* Pairs with hfi1_user_exp_rcv_init(), which an ioctl can race. */
	return (void *)smp_load_acquire(&fd->entry_to_rb);
}

/* The driver's own limits: cache_size, and a share of RLIMIT_MEMLOCK. */
static bool may_pin(void *dd, u32 held, u32 more)
{
	return hfi1_can_pin_pages(dd, current->mm, held, more);
}

/* Processes that cache TIDs would starve each other. Others share by agreement. */
static u32 quota_of(struct hfi1_filedata *fd, struct hfi1_ctxtdata *uctxt)
{
	u32 sharers = fd->use_mn && uctxt->subctxt_cnt ? uctxt->subctxt_cnt : 1;

	return uctxt->expected_count / sharers +
	       (fd->subctxt < uctxt->expected_count % sharers);
}

int hfi1_user_exp_rcv_init(struct hfi1_filedata *fd,
			   struct hfi1_ctxtdata *uctxt)
{
	struct hfi1_devdata *dd = uctxt->dd;
	struct hfi1_exp_rcv_config config = {
		.dev = &dd->pcidev->dev,
		.rcvarray = dd->rcvarray_wc,
		.flush = dd->kregbase1 + CCE_REVISION,
		.base = uctxt->expected_base,
		.count = uctxt->expected_count,
		.may_pin = may_pin,
		.data = dd,
	};
	struct hfi1_exp_rcv *rcv;

	fd->use_mn = !HFI1_CAP_UGET_MASK(uctxt->flags, TID_UNMAP);
	if (fd->use_mn)
		config.events = dd->events + uctxt_offset(uctxt) + fd->subctxt;
	config.quota = quota_of(fd, uctxt);
	dma_set_max_seg_size(config.dev, SZ_2M);
	/* The driver claims 64 bits, and an IOMMU would use them. An entry has 48. */
	if (dma_get_mask(config.dev) > DMA_BIT_MASK(48) &&
	    dma_set_mask(config.dev, DMA_BIT_MASK(48)))
		return -EIO;

	rcv = hfi1_exp_rcv_open(&config);
	if (IS_ERR(rcv))
		return PTR_ERR(rcv);
	/* The driver only tests this, before it allows TID_INVAL_READ. */
	fd->invalid_tids = fd->use_mn ? ZERO_SIZE_PTR : NULL;
	/* Pairs with handle_of(). */
	smp_store_release(&fd->entry_to_rb, (void *)rcv);
	return 0;
}

void hfi1_user_exp_rcv_free(struct hfi1_filedata *fd)
{
	if (handle_of(fd))
		hfi1_exp_rcv_close(handle_of(fd));
	fd->entry_to_rb = NULL;
	fd->invalid_tids = NULL;
}

int hfi1_user_exp_rcv_setup(struct hfi1_filedata *fd,
			    struct hfi1_tid_info *tinfo)
{
	struct hfi1_exp_rcv *rcv = handle_of(fd);

	return rcv ? hfi1_exp_rcv_update(rcv, tinfo) : -EINVAL;
}

int hfi1_user_exp_rcv_clear(struct hfi1_filedata *fd,
			    struct hfi1_tid_info *tinfo)
{
	struct hfi1_exp_rcv *rcv = handle_of(fd);

	return rcv ? hfi1_exp_rcv_free(rcv, tinfo) : -EINVAL;
}

int hfi1_user_exp_rcv_invalid(struct hfi1_filedata *fd,
			      struct hfi1_tid_info *tinfo)
{
	struct hfi1_exp_rcv *rcv = handle_of(fd);

	return rcv ? hfi1_exp_rcv_read_invalid(rcv, tinfo) : -EINVAL;
}
