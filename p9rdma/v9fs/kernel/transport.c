// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/* A mount, as a transport of the kernel's 9P client. */
#undef pr_fmt
#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include <linux/module.h>
#include <linux/seq_file.h>
#include <linux/slab.h>

#include <compat/netfs.h>

#include "v9fs.h"

static bool is_drop_in = true;
module_param_named(drop_in, is_drop_in, bool, 0444);
MODULE_PARM_DESC(
	drop_in,
	"serve trans=rdma; if not, only trans=p9rdma, beside 9pnet_rdma (default: Y)");

static bool is_forced(const struct p9rdma_mount *mount)
{
	return READ_ONCE(p9rdma_transport_of(mount)->client->status) ==
	       BeginDisconnect;
}

static void refuse_requests(struct p9rdma_mount *mount)
{
	p9_client_disconnect(p9rdma_transport_of(mount)->client);
}

static u32 msize_of(const struct p9rdma_mount *mount)
{
	return READ_ONCE(p9rdma_transport_of(mount)->client->msize);
}

static void free_transport(struct p9rdma_mount *mount)
{
	struct p9rdma_transport *trans = p9rdma_transport_of(mount);

	if (trans->engine)
		p9rdma_v9fs_destroy(trans->engine);
	kfree(trans);
}

static const struct p9rdma_mount_ops mount_ops = {
	.is_forced = is_forced,
	.refuse_requests = refuse_requests,
	.msize = msize_of,
	.free = free_transport,
};

static void close(struct p9_client *client)
{
	struct p9rdma_transport *trans = client->trans;

	p9rdma_stop_mount(&trans->mount);
	p9rdma_release_all_fids(trans);
	client->trans = NULL;
	p9rdma_put_mount(&trans->mount);
}

static int create(struct p9_client *client, COMPAT_9P_CREATE_PARAMETERS)
{
	const struct compat_9p_mount from =
		compat_9p_mount(COMPAT_9P_CREATE_ARGUMENTS);
	struct p9rdma_transport *trans = kzalloc(sizeof(*trans), GFP_KERNEL);
	int msize;

	if (!trans)
		return -ENOMEM;
	trans->client = client;
	trans->mount.ops = &mount_ops;
	trans->mount.options = (struct p9rdma_options){
		.sq_depth = from.sq_depth,
		.rq_depth = from.rq_depth,
		.timeout_ms = from.timeout_ms,
		.msize = client->msize,
		.port = from.port,
		.privport = from.privport,
		.offers_folding = true,
	};
	if (p9rdma_init_mount(&trans->mount, from.source, from.net)) {
		kfree(trans);
		return -ENOMEM;
	}
	client->trans = trans;
	client->status = Connected;
	trans->engine =
		p9rdma_v9fs_create(trans->mount.session, from.caches_writes);
	msize = trans->engine ? p9rdma_start_mount(&trans->mount) : -ENOMEM;
	if (msize < 0) {
		close(client);
		return msize;
	}
	client->msize = msize;
	return 0;
}

/* As 9pnet_rdma shows them, and then what ties a mount point to its statistics. */
static int show_options(struct seq_file *file, struct p9_client *client)
{
	const struct p9rdma_transport *trans = client->trans;
	const struct p9rdma_options *options = &trans->mount.options;
	const struct {
		const char *name;
		u32 value, usual;
	} numbers[] = {
		{ "port", options->port, P9_RDMA_PORT },
		{ "sq", options->sq_depth, P9_RDMA_SQ_DEPTH },
		{ "rq", options->rq_depth, P9_RDMA_RQ_DEPTH },
		{ "timeout", options->timeout_ms, P9_RDMA_TIMEOUT },
	};

	for (size_t i = 0; i < ARRAY_SIZE(numbers); i++) {
		if (numbers[i].value != numbers[i].usual)
			seq_printf(file, ",%s=%u", numbers[i].name,
				   numbers[i].value);
	}
	seq_printf(file, "%s,p9rdma_id=%llu",
		   options->privport ? ",privport" : "", trans->mount.stats.id);
	return 0;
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

#define TRANSPORT(its_name)                                             \
	{                                                               \
		.name = its_name, .maxsize = P9RDMA_MAX_MSIZE,          \
		.owner = THIS_MODULE, .create = create, .close = close, \
		.request = request, .zc_request = p9rdma_zc_request,    \
		.cancel = cancel, .show_options = show_options,         \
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

int __init p9rdma_v9fs_register(void)
{
	int err = compat_netfs_report_write_errors();

	if (err)
		return err;
	err = register_drop_in();
	if (err)
		compat_netfs_stop_reporting();
	else
		v9fs_register_trans(&by_own_name);
	return err;
}

void p9rdma_v9fs_unregister(void)
{
	v9fs_unregister_trans(&by_own_name);
	if (is_drop_in)
		v9fs_unregister_trans(&drop_in);
	compat_netfs_stop_reporting();
}

MODULE_ALIAS_9P("rdma");
MODULE_ALIAS_9P("p9rdma");
