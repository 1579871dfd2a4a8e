/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/* What the adaptor's files share. */
#ifndef HFI1_EXP_RCV_ADAPTOR_H
#define HFI1_EXP_RCV_ADAPTOR_H

#include <linux/list.h>
#include <linux/mutex.h>

#include <common/kernel/counters.h>
#include <hfi1_exp_rcv/boundary.h>
#include <hfi1_exp_rcv/hfi1_exp_rcv.h>

struct exp_rcv_chip {
	struct device *dev;
	bool may_bounce; /* behind an IOMMU, whole pages never do */
	u64 __iomem *rcvarray;
	const void __iomem *flush;
	struct mutex lock; /* guards the context's groups and entries */
	struct exp_rcv_context *context;

	/* How sub-contexts find each other. */
	struct list_head link;
	struct exp_rcv_geometry geometry;
	unsigned int files;

	struct rdmaxx_stats stats;
	pid_t pid; /* of the process that opened it first */
};

/* The context that @config names, made on first use; or an ERR_PTR(). */
struct exp_rcv_chip *exp_rcv_chip_get(const struct hfi1_exp_rcv_config *config);
void exp_rcv_chip_put(struct exp_rcv_chip *chip);

#endif /* HFI1_EXP_RCV_ADAPTOR_H */
