// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/* Loading, unloading, and the parameters. */
#undef pr_fmt
#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include <linux/module.h>

#include <compat/netfs.h>

#include <rdmaxx/version.h>

#include "adaptor.h"

unsigned int p9rdma_legacy_msize = 65536;
unsigned int p9rdma_legacy_requests = 32;
static unsigned int reconnect_timeout_s = 600;
/* An attempt to reconnect may block for long, so those have a queue of their own. */
struct workqueue_struct *p9rdma_wq, *p9rdma_reconnect_wq;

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

static bool is_drop_in = true;
module_param_named(drop_in, is_drop_in, bool, 0444);
MODULE_PARM_DESC(
	drop_in,
	"serve trans=rdma; if not, only trans=p9rdma, beside 9pnet_rdma (default: Y)");

static int create(struct p9_client *client, COMPAT_9P_CREATE_PARAMETERS)
{
	const struct compat_9p_mount from =
		compat_9p_mount(COMPAT_9P_CREATE_ARGUMENTS);

	return p9rdma_open(client, &from);
}

static int request(struct p9_client *client, struct p9_req_t *req)
{
	return p9rdma_zc_request(client, req, NULL, NULL, 0, 0, 0);
}

/* The core never finds a request unfinished, so it has none to flush. */
static int cancel(struct p9_client *client, struct p9_req_t *req)
{
	return 0;
}

#define TRANSPORT(its_name)                                                    \
	{                                                                      \
		.name = its_name, .maxsize = P9RDMA_MAX_MSIZE,                 \
		.owner = THIS_MODULE, .create = create, .close = p9rdma_close, \
		.request = request, .zc_request = p9rdma_zc_request,           \
		.cancel = cancel, .show_options = p9rdma_show_options,         \
	}

static struct p9_trans_module drop_in = TRANSPORT("rdma");
static struct p9_trans_module by_own_name = TRANSPORT("p9rdma");

/* The core takes a name twice without a word, and gives it to the first. */
static int __init register_drop_in(void)
{
	struct p9_trans_module *holder;

	if (!is_drop_in)
		return 0;
	v9fs_register_trans(&drop_in);
	holder = v9fs_get_trans_by_name(drop_in.name);
	if (holder) /* v9fs_put_trans() is exported only by newer kernels */
		module_put(holder->owner);
	if (holder == &drop_in)
		return 0;
	v9fs_unregister_trans(&drop_in);
	pr_err("the in-tree 9pnet_rdma already serves trans=rdma. Unmount what uses it, run \"rmmod 9pnet_rdma\", and load p9rdma again; or load it with drop_in=0, and mount with trans=p9rdma\n");
	/* Not -EEXIST, which modprobe takes for "already loaded" and hides. */
	return -EBUSY;
}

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
	err = rdmaxx_counters_register();
	if (err)
		goto destroy_reconnect_wq;
	err = compat_netfs_report_write_errors();
	if (err)
		goto remove_counters;
	err = register_drop_in();
	if (err)
		goto stop_reporting;
	v9fs_register_trans(&by_own_name);
	return 0;

stop_reporting:
	compat_netfs_stop_reporting();
remove_counters:
	rdmaxx_counters_unregister();
destroy_reconnect_wq:
	destroy_workqueue(p9rdma_reconnect_wq);
destroy_wq:
	destroy_workqueue(p9rdma_wq);
	return err;
}

static void __exit p9rdma_exit(void)
{
	v9fs_unregister_trans(&by_own_name);
	if (is_drop_in)
		v9fs_unregister_trans(&drop_in);
	compat_netfs_stop_reporting();
	flush_workqueue(p9rdma_wq);
	destroy_workqueue(p9rdma_reconnect_wq);
	destroy_workqueue(p9rdma_wq);
	rdmaxx_counters_unregister();
}

module_init(p9rdma_init);
module_exit(p9rdma_exit);

MODULE_ALIAS_9P("rdma");
MODULE_ALIAS_9P("p9rdma");
MODULE_DESCRIPTION("RDMA transport for the 9P client (rdmaxx)");
MODULE_LICENSE("Dual BSD/GPL");
MODULE_VERSION(RDMAXX_VERSION);
