// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/* Loading, unloading, and the parameters. */
#undef pr_fmt
#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include <linux/module.h>

#include <common/kernel/faults.h>
#include <rdmaxx/version.h>

#include "adaptor.h"

unsigned int p9rdma_legacy_msize = 65536;
unsigned int p9rdma_legacy_requests = 32;
static unsigned int reconnect_timeout_s = 600;
/* An attempt to reconnect may block for long, so those have a queue of their own. */
struct workqueue_struct *p9rdma_wq, *p9rdma_reconnect_wq;
/* For what writeback waits for, which must go on when memory is short. */
struct workqueue_struct *p9rdma_completion_wq;

/* "rdmaxx-stat --check" reads each range from its parameter's description. */
static int set_in_range(const char *text, const struct kernel_param *kp,
			unsigned int least, unsigned int most)
{
	int err = param_set_uint_minmax(text, kp, least, most);

	if (err)
		pr_err("%s must be %u to %u\n", kp->name, least, most);
	return err;
}

static int set_msize(const char *text, const struct kernel_param *kp)
{
	return set_in_range(text, kp, 4096, P9RDMA_MAX_MSIZE);
}

static int set_requests(const char *text, const struct kernel_param *kp)
{
	return set_in_range(text, kp, 3, 65535);
}

static int set_timeout(const char *text, const struct kernel_param *kp)
{
	return set_in_range(text, kp, 0, 7 * 24 * 3600);
}

u32 p9rdma_reconnect_timeout_ms(void)
{
	return READ_ONCE(reconnect_timeout_s) * MSEC_PER_SEC;
}

module_param_call(reconnect_timeout_s, set_timeout, param_get_uint,
		  &reconnect_timeout_s, 0644);
MODULE_PARM_DESC(
	reconnect_timeout_s,
	"how long a mount tries to reconnect; 0 never does (0 to 604800; default: 600)");
module_param_call(legacy_msize, set_msize, param_get_uint, &p9rdma_legacy_msize,
		  0644);
MODULE_PARM_DESC(
	legacy_msize,
	"the largest msize, in bytes, for a server without the extension (4096 to 1048600; default: 65536)");
module_param_call(legacy_requests, set_requests, param_get_uint,
		  &p9rdma_legacy_requests, 0644);
MODULE_PARM_DESC(
	legacy_requests,
	"how many messages such a server has room for (3 to 65535; default: 32)");

static int __init p9rdma_init(void)
{
	int err;

	p9rdma_wq = alloc_workqueue("rdmaxx_p9rdma", WQ_UNBOUND, 0);
	if (!p9rdma_wq)
		return -ENOMEM;
	p9rdma_reconnect_wq =
		alloc_workqueue("rdmaxx_p9rdma_reconnect", WQ_UNBOUND, 0);
	if (!p9rdma_reconnect_wq) {
		err = -ENOMEM;
		goto destroy_wq;
	}
	p9rdma_completion_wq = alloc_workqueue("rdmaxx_p9rdma_completion",
					       WQ_UNBOUND | WQ_MEM_RECLAIM, 0);
	if (!p9rdma_completion_wq) {
		err = -ENOMEM;
		goto destroy_reconnect_wq;
	}
	err = rdmaxx_counters_register();
	if (err)
		goto destroy_completion_wq;
	err = p9rdma_v9fs_register();
	if (err)
		goto remove_counters;
	err = p9rdma_fs_register();
	if (err)
		goto unregister_v9fs;
	rdmaxx_faults_register();
	return 0;

unregister_v9fs:
	p9rdma_v9fs_unregister();
remove_counters:
	rdmaxx_counters_unregister();
destroy_completion_wq:
	destroy_workqueue(p9rdma_completion_wq);
destroy_reconnect_wq:
	destroy_workqueue(p9rdma_reconnect_wq);
destroy_wq:
	destroy_workqueue(p9rdma_wq);
	return err;
}

static void __exit p9rdma_exit(void)
{
	rdmaxx_faults_unregister();
	p9rdma_v9fs_unregister();
	flush_workqueue(p9rdma_wq);
	p9rdma_fs_unregister();
	destroy_workqueue(p9rdma_completion_wq);
	destroy_workqueue(p9rdma_reconnect_wq);
	destroy_workqueue(p9rdma_wq);
	rdmaxx_counters_unregister();
}

module_init(p9rdma_init);
module_exit(p9rdma_exit);

MODULE_DESCRIPTION(
	"9P over RDMA: a file system, and a transport for v9fs (rdmaxx)");
MODULE_LICENSE("Dual BSD/GPL");
MODULE_VERSION(RDMAXX_VERSION);
