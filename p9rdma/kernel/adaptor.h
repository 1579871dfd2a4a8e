/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/* What the adaptor's files share. */
#ifndef P9RDMA_ADAPTOR_H
#define P9RDMA_ADAPTOR_H

#include <linux/mutex.h>
#include <linux/sched/mm.h>
#include <linux/uio.h>
#include <linux/workqueue.h>

#include <common/kernel/cm.h>
#include <common/kernel/counters.h>
#include <common/kernel/error.h>
#include <compat/9p.h>
#include <p9rdma/boundary.h>

struct p9rdma_mount {
	struct p9_trans_rdma *trans;
	struct p9_client *client;
	struct super_block *super; /* if it was found. It outlasts any open. */
	bool has_sought_super;
	struct p9rdma_options options;
	const char *source;
	struct rdmaxx_cm cm;
	struct mutex req_lock; /* guards @trans, and @fids_held_below */
	u32 fids_held_below;

	struct rdmaxx_stats stats;
	struct p9rdma_conn_info info;
	char device[IB_DEVICE_NAME_MAX]; /* a copy: the device may go first */

	spinlock_t signal_lock; /* guards @callers, and setting @signalled */
	struct list_head callers;
	u32 signalled;
	u32 failure; /* the status of a queue that has failed */

	/* While it is reconnecting. Sysfs reads them without the lock. */
	unsigned long outage_start; /* in jiffies; 0 if there is none */
	enum rdmaxx_error outage_cause;
	u32 outage_status;

	struct work_struct unattended;
	struct delayed_work reconnect;
	struct work_struct sync;
	struct work_struct teardown;
	struct work_struct discard; /* of a mount that was trying to connect */
	struct delayed_work tick;
};

struct p9rdma_caller {
	struct p9rdma_call call;
	struct p9rdma_mount *mount;
	struct task_struct *task;
	struct list_head node;
	bool woken;
	const struct iov_iter *data;
	struct iov_iter cursor;
};

static inline struct p9rdma_caller *p9rdma_caller_of(struct p9rdma_call *call)
{
	return container_of(call, struct p9rdma_caller, call);
}

/*
 * Reclaim can write to a mount, and so must not start under the lock or with a
 * slot in hand. Engine entries that allocate in either case go through this.
 */
#define p9rdma_nofs(statement)                             \
	do {                                               \
		unsigned int nofs_ = memalloc_nofs_save(); \
		statement;                                 \
		memalloc_nofs_restore(nofs_);              \
	} while (0)

/* module.c */
extern struct workqueue_struct *p9rdma_wq, *p9rdma_reconnect_wq;
extern unsigned int p9rdma_legacy_msize;
extern unsigned int p9rdma_legacy_requests;

/* mount.c */
int p9rdma_open(struct p9_client *client, const struct compat_9p_mount *from);
void p9rdma_close(struct p9_client *client);
int p9rdma_show_options(struct seq_file *file, struct p9_client *client);

u32 p9rdma_outage_ms(const struct p9rdma_mount *mount);

/* request.c */
int p9rdma_zc_request(struct p9_client *client, struct p9_req_t *req,
		      struct iov_iter *in, struct iov_iter *out, int in_length,
		      int out_length, int in_header_length);
void p9rdma_release_all_fids(struct p9rdma_mount *mount);

/* super.c */
void p9rdma_find_super(struct p9rdma_mount *mount);

/* wait.c */
void p9rdma_on_completion(struct rdmaxx_endpoint *endpoint);
void p9rdma_on_failure(struct rdmaxx_endpoint *endpoint, u32 status);

#endif /* P9RDMA_ADAPTOR_H */
