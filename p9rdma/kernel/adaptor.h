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
#include <p9rdma/boundary.h>

/* What a mount needs of the file system above it. */
struct p9rdma_mount_ops {
	/* Whether there was an umount -f. */
	bool (*is_forced)(const struct p9rdma_mount *mount);
	/* With the lock held. The mount has ended, so no request can succeed. */
	void (*refuse_requests)(struct p9rdma_mount *mount);
	u32 (*msize)(const struct p9rdma_mount *mount);
	/* The only one that is called after p9rdma_stop_mount(). */
	void (*free)(struct p9rdma_mount *mount);
};

struct p9rdma_mount {
	const struct p9rdma_mount_ops *ops;
	struct p9_trans_rdma *session;
	struct p9rdma_options options;
	const char *source;
	struct rdmaxx_cm cm;
	struct mutex req_lock; /* guards @session */
	enum rdmaxx_error end_cause; /* once it has failed */
	bool was_connecting; /* when it was stopped */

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
	struct delayed_work pause;
	struct work_struct teardown;
	struct work_struct discard; /* of a mount that was trying to connect */
	struct delayed_work tick;
};

struct p9rdma_caller {
	struct p9rdma_mount *mount;
	struct task_struct *task;
	struct list_head node;
	bool woken;
};

struct p9rdma_data {
	const struct iov_iter *start;
	struct iov_iter cursor;
	bool must_copy; /* a device cannot be given its pages */
};

/*
 * Reclaim can write to a mount, and so must not start under the lock or with a
 * credit in hand. Engine entries that allocate in either case go through this.
 */
#define p9rdma_nofs(statement)                             \
	do {                                               \
		unsigned int nofs_ = memalloc_nofs_save(); \
		statement;                                 \
		memalloc_nofs_restore(nofs_);              \
	} while (0)

/* module.c */
extern struct workqueue_struct *p9rdma_wq, *p9rdma_reconnect_wq,
	*p9rdma_completion_wq;
extern unsigned int p9rdma_legacy_msize;
extern unsigned int p9rdma_legacy_requests;

/* mount.c, in order of use */

/* @mount is zeroed, but for its ops and options. A failure leaves nothing held. */
int p9rdma_init_mount(struct p9rdma_mount *mount, const char *source,
		      struct net *net);
/* Returns the msize to propose; or a negative errno, having logged why. */
int p9rdma_start_mount(struct p9rdma_mount *mount);
/* Once there are no callers, whether or not it has started. */
void p9rdma_stop_mount(struct p9rdma_mount *mount);
/* Ends in ops->free(), which may be later. */
void p9rdma_put_mount(struct p9rdma_mount *mount);

/* log.c */
__printf(2, 3) void p9rdma_log(const struct p9rdma_mount *mount,
			       const char *format, ...);
u32 p9rdma_outage_ms(const struct p9rdma_mount *mount);

/* wait.c */
void p9rdma_on_completion(struct rdmaxx_endpoint *endpoint);
void p9rdma_on_failure(struct rdmaxx_endpoint *endpoint, u32 status);

/* fs/kernel/super.c */
int p9rdma_fs_register(void);
void p9rdma_fs_unregister(void);

/* v9fs/kernel/transport.c */
#ifdef P9RDMA_V9FS
int p9rdma_v9fs_register(void);
void p9rdma_v9fs_unregister(void);
#else
static inline int p9rdma_v9fs_register(void)
{
	return 0;
}

static inline void p9rdma_v9fs_unregister(void)
{
}
#endif

#endif /* P9RDMA_ADAPTOR_H */
