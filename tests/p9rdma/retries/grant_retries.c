// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/*
 * For guests only: gives retries to each connection that asks for none.
 *
 * 9pnet_rdma asks for none, and so does not last on rxe. rxe leaves its timer
 * running when all has been acknowledged. If that fires half a second later,
 * just after the next Send, it counts as a timeout and the mount hangs.
 */
#include <linux/kprobes.h>
#include <linux/module.h>
#include <rdma/rdma_cm.h>

#define RETRIES 6 /* to rxe, 7 means for ever */

static unsigned int granted;
module_param(granted, uint, 0444);
MODULE_PARM_DESC(granted, "How many connections have been given retries");

static int before_connect(struct kprobe *probe, struct pt_regs *regs)
{
	struct rdma_conn_param *param =
		(void *)regs_get_kernel_argument(regs, 1);

	if (!param->retry_count) {
		param->retry_count = RETRIES;
		granted++;
	}
	return 0;
}

static struct kprobe connect_probe = {
	.addr = (void *)rdma_connect,
	.pre_handler = before_connect,
};

static int __init grant_retries_init(void)
{
	return register_kprobe(&connect_probe);
}

static void __exit grant_retries_exit(void)
{
	unregister_kprobe(&connect_probe);
}

module_init(grant_retries_init);
module_exit(grant_retries_exit);
MODULE_DESCRIPTION("Retries for RDMA connections that ask for none, in tests");
MODULE_LICENSE("Dual BSD/GPL");
