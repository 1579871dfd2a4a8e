// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/* The exported interface. hfi1_exp_rcv.h describes it. */
#include <linux/bitops.h>
#include <linux/module.h>
#include <linux/slab.h>
#include <rdma/hfi/hfi1_user.h>

#include <rdmaxx/version.h>

#include "adaptor.h"

struct hfi1_exp_rcv {
	struct hfi1_exp_rcv_config config;
	struct exp_rcv_chip *chip;
	struct exp_rcv_file *file;
	struct mutex lock; /* one call at a time on @file */
};

bool exp_rcv_may_pin(struct hfi1_exp_rcv *rcv, u32 held, u32 more)
{
	return !rcv->config.may_pin ||
	       rcv->config.may_pin(rcv->config.data, held, more);
}

void exp_rcv_set_event(struct hfi1_exp_rcv *rcv, bool pending)
{
	assign_bit(_HFI1_EVENT_TID_MMU_NOTIFY_BIT, rcv->config.events, pending);
}

struct hfi1_exp_rcv *hfi1_exp_rcv_open(const struct hfi1_exp_rcv_config *config)
{
	struct hfi1_exp_rcv *rcv = kzalloc(sizeof(*rcv), GFP_KERNEL);
	int err;

	if (!rcv)
		return ERR_PTR(-ENOMEM);
	rcv->config = *config;
	mutex_init(&rcv->lock);
	rcv->chip = exp_rcv_chip_get(config);
	err = PTR_ERR_OR_ZERO(rcv->chip);
	if (err)
		goto free_handle;
	err = exp_rcv_file_create(rcv, rcv->chip->context, config->quota,
				  config->events, &rcv->file);
	if (err)
		goto put_chip;
	return rcv;

put_chip:
	exp_rcv_chip_put(rcv->chip);
free_handle:
	kfree(rcv);
	return ERR_PTR(err);
}
EXPORT_SYMBOL_GPL(hfi1_exp_rcv_open);

void hfi1_exp_rcv_close(struct hfi1_exp_rcv *rcv)
{
	exp_rcv_file_destroy(rcv->file);
	exp_rcv_chip_put(rcv->chip);
	mutex_destroy(&rcv->lock);
	kfree(rcv);
}
EXPORT_SYMBOL_GPL(hfi1_exp_rcv_close);

int hfi1_exp_rcv_update(struct hfi1_exp_rcv *rcv, struct hfi1_tid_info *info)
{
	struct exp_rcv_request request = {
		.address = info->vaddr,
		.tidlist = info->tidlist,
		.length = info->length,
	};
	int err;

	mutex_lock(&rcv->lock);
	err = exp_rcv_update(rcv->file, &request);
	mutex_unlock(&rcv->lock);
	if (!err) {
		info->tidcnt = request.count;
		info->length = request.length;
	}
	return err;
}
EXPORT_SYMBOL_GPL(hfi1_exp_rcv_update);

int hfi1_exp_rcv_free(struct hfi1_exp_rcv *rcv,
		      const struct hfi1_tid_info *info)
{
	int err;

	mutex_lock(&rcv->lock);
	err = exp_rcv_free(rcv->file, info->tidlist, info->tidcnt);
	mutex_unlock(&rcv->lock);
	return err;
}
EXPORT_SYMBOL_GPL(hfi1_exp_rcv_free);

int hfi1_exp_rcv_read_invalid(struct hfi1_exp_rcv *rcv,
			      struct hfi1_tid_info *info)
{
	int err;

	mutex_lock(&rcv->lock);
	err = exp_rcv_read_invalid(rcv->file, info->tidlist, &info->tidcnt);
	mutex_unlock(&rcv->lock);
	return err;
}
EXPORT_SYMBOL_GPL(hfi1_exp_rcv_read_invalid);

static int __init exp_rcv_init(void)
{
	return rdmaxx_counters_register();
}

static void __exit exp_rcv_exit(void)
{
	rdmaxx_counters_unregister();
}

module_init(exp_rcv_init);
module_exit(exp_rcv_exit);

MODULE_DESCRIPTION("Expected receive for the Omni-Path hfi1 driver (rdmaxx)");
MODULE_LICENSE("Dual BSD/GPL");
MODULE_VERSION(RDMAXX_VERSION);
