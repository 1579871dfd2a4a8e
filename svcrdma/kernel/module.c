// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/* Loading and unloading. */
#undef pr_fmt
#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include <linux/ctype.h>
#include <linux/module.h>

#include <common/kernel/faults.h>
#include <rdmaxx/version.h>

#include "adaptor.h"

/* nfsd's portlist file reads at most 15 characters of a name. */
static char transport[16] = "rdma";

static int transport_set(const char *name, const struct kernel_param *kp)
{
	size_t length = 0;

	while (isascii(name[length]) && isalnum(name[length]))
		length++;
	if (!isalpha(name[0]) || name[length] || length >= sizeof(transport)) {
		pr_err("transport must be 1 to %zu letters and digits, a letter first\n",
		       sizeof(transport) - 1);
		return -EINVAL;
	}
	strscpy(transport, name, sizeof(transport));
	return 0;
}

static int transport_get(char *buffer, const struct kernel_param *kp)
{
	return sysfs_emit(buffer, "%s\n", transport);
}

static const struct kernel_param_ops transport_ops = {
	.set = transport_set,
	.get = transport_get,
};

module_param_cb(transport, &transport_ops, NULL, 0444);
MODULE_PARM_DESC(
	transport,
	"the name that nfsd knows us by (up to 15 letters and digits; default: rdma)");

/* Enough to keep a card's firmware busy, and few enough to keep the order. */
#define SVCRDMA_ACCEPTS_AT_ONCE 8

struct workqueue_struct *svcrdma_wq, *svcrdma_accept_wq;

struct svc_xprt_class svcrdma_class = {
	.xcl_name = transport,
	.xcl_owner = THIS_MODULE,
	.xcl_ops = &svcrdma_listener_ops,
	.xcl_max_payload = RPCSVC_MAXPAYLOAD,
	.xcl_ident = SVCRDMA_IDENT,
};

static int __init svcrdma_register_class(void)
{
	if (!svc_reg_xprt_class(&svcrdma_class))
		return 0;
	if (!strcmp(transport, "rdma"))
		pr_err("the in-tree rpcrdma already serves \"rdma\". Stop nfsd, unmount NFS over RDMA, run \"rmmod rpcrdma\", and load svcrdma first; or load svcrdma with transport=NAME to serve beside it\n");
	else
		pr_err("the name \"%s\" is taken; give transport= another\n",
		       transport);
	/* Not -EEXIST, which modprobe takes for "already loaded" and hides. */
	return -EBUSY;
}

static int __init svcrdma_init(void)
{
	int err;

	svcrdma_params_init();
	svcrdma_wq = alloc_workqueue("rdmaxx_svcrdma", WQ_UNBOUND, 0);
	if (!svcrdma_wq)
		return -ENOMEM;
	svcrdma_accept_wq = alloc_workqueue("rdmaxx_svcrdma_accept", WQ_UNBOUND,
					    SVCRDMA_ACCEPTS_AT_ONCE);
	if (!svcrdma_accept_wq) {
		err = -ENOMEM;
		goto destroy_wq;
	}
	err = rdmaxx_counters_register();
	if (err)
		goto destroy_accept_wq;
	err = svcrdma_registry_init();
	if (err)
		goto remove_counters;
	err = xprt_register_transport(&svcrdma_backchannel_class);
	if (err)
		goto remove_registry;
	err = svcrdma_register_class();
	if (err)
		goto remove_backchannel;
	rdmaxx_faults_register();
	return 0;

remove_backchannel:
	xprt_unregister_transport(&svcrdma_backchannel_class);
remove_registry:
	svcrdma_registry_exit();
remove_counters:
	rdmaxx_counters_unregister();
destroy_accept_wq:
	destroy_workqueue(svcrdma_accept_wq);
destroy_wq:
	destroy_workqueue(svcrdma_wq);
	return err;
}

static void __exit svcrdma_exit(void)
{
	rdmaxx_faults_unregister();
	svc_unreg_xprt_class(&svcrdma_class);
	xprt_unregister_transport(&svcrdma_backchannel_class);
	svcrdma_registry_exit();
	rdmaxx_counters_unregister();
	destroy_workqueue(svcrdma_accept_wq);
	destroy_workqueue(svcrdma_wq);
}

module_init(svcrdma_init);
module_exit(svcrdma_exit);

MODULE_DESCRIPTION("RPC-over-RDMA transport for the NFS server (rdmaxx)");
MODULE_LICENSE("Dual BSD/GPL");
MODULE_VERSION(RDMAXX_VERSION);
