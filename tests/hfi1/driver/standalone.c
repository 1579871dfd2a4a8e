// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/*
 * In place of the hfi1 driver's exp_rcv.o and user_pages.o, for a build without
 * its source. Our engine keeps its own groups, and its own limit on pins.
 */
#include "hfi.h"

void hfi1_exp_tid_group_init(struct hfi1_ctxtdata *uctxt)
{
}

int hfi1_alloc_ctxt_rcv_groups(struct hfi1_ctxtdata *uctxt)
{
	return 0;
}

void hfi1_free_ctxt_rcv_groups(struct hfi1_ctxtdata *uctxt)
{
}

bool hfi1_can_pin_pages(struct hfi1_devdata *dd, struct mm_struct *mm, u32 held,
			u32 more)
{
	return true;
}
