// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/* A mount's life, and the work that no caller does. */
#include <linux/slab.h>

#include "adaptor.h"
#include "trace.h"

static void on_cm_event(struct rdmaxx_cm *cm,
			const struct rdmaxx_cm_event *event)
{
	struct p9rdma_mount *mount = container_of(cm, struct p9rdma_mount, cm);

	p9rdma_nofs(p9rdma_on_cm_event(mount->session, event));
}

static void on_unattended(struct work_struct *work)
{
	struct p9rdma_mount *mount =
		container_of(work, struct p9rdma_mount, unattended);

	p9rdma_nofs(p9rdma_on_device_event(mount->session,
					   READ_ONCE(mount->failure)));
}

static void on_tick(struct work_struct *work)
{
	struct p9rdma_mount *mount =
		container_of(work, struct p9rdma_mount, tick.work);

	p9rdma_nofs(
		p9rdma_on_tick(mount->session, mount->ops->is_forced(mount)));
}

static void on_teardown(struct work_struct *work)
{
	p9rdma_nofs(p9rdma_tear_down(
		container_of(work, struct p9rdma_mount, teardown)->session));
}

static void on_reconnect(struct work_struct *work)
{
	struct p9rdma_caller caller = {
		.mount =
			container_of(work, struct p9rdma_mount, reconnect.work),
		.task = current,
	};

	/* So that it cannot bring the last connection's failure to the next. */
	flush_work(&caller.mount->unattended);
	WRITE_ONCE(caller.mount->failure, 0);
	p9rdma_nofs(p9rdma_reconnect(caller.mount->session, &caller));
}

static void on_pause_over(struct work_struct *work)
{
	p9rdma_nofs(p9rdma_on_pause_over(
		container_of(work, struct p9rdma_mount, pause.work)->session));
}

void p9rdma_schedule_pause_over(struct p9rdma_mount *mount, u32 delay_ms)
{
	queue_delayed_work(p9rdma_completion_wq, &mount->pause,
			   msecs_to_jiffies(delay_ms));
}

void p9rdma_schedule_tick(struct p9rdma_mount *mount)
{
	queue_delayed_work(p9rdma_completion_wq, &mount->tick, HZ);
}

void p9rdma_schedule_teardown(struct p9rdma_mount *mount)
{
	queue_work(p9rdma_wq, &mount->teardown);
}

void p9rdma_schedule_reconnect(struct p9rdma_mount *mount, u32 delay_ms)
{
	queue_delayed_work(p9rdma_reconnect_wq, &mount->reconnect,
			   msecs_to_jiffies(delay_ms));
}

void p9rdma_refuse_requests(struct p9rdma_mount *mount)
{
	WRITE_ONCE(mount->outage_start, 0);
	mount->ops->refuse_requests(mount);
}

static void release_mount(struct p9rdma_mount *mount)
{
	rdmaxx_stats_destroy(&mount->stats);
	mutex_destroy(&mount->req_lock);
	rdmaxx_cm_destroy(&mount->cm);
	kfree(mount->source);
}

/* On iWARP this waits, unkillably, until the card gives its attempt up. */
static void on_discard(struct work_struct *work)
{
	struct p9rdma_mount *mount =
		container_of(work, struct p9rdma_mount, discard);

	trace_rdmaxx_9p_close(mount);
	cancel_delayed_work_sync(&mount->reconnect);
	flush_work(&mount->teardown);
	p9rdma_nofs(p9rdma_tear_down(mount->session));
	cancel_delayed_work_sync(&mount->pause);
	cancel_work_sync(&mount->unattended);
	p9rdma_destroy(mount->session);
	release_mount(mount);
	mount->ops->free(mount);
}

int p9rdma_init_mount(struct p9rdma_mount *mount, const char *source,
		      struct net *net)
{
	mount->options.legacy_msize = READ_ONCE(p9rdma_legacy_msize);
	mount->options.legacy_requests = READ_ONCE(p9rdma_legacy_requests);
	rdmaxx_cm_init(&mount->cm, net);
	mount->cm.on_event = on_cm_event;
	mount->cm.endpoint.completed = p9rdma_on_completion;
	mount->cm.endpoint.failed = p9rdma_on_failure;
	mutex_init(&mount->req_lock);
	spin_lock_init(&mount->signal_lock);
	INIT_LIST_HEAD(&mount->callers);
	INIT_WORK(&mount->unattended, on_unattended);
	INIT_WORK(&mount->teardown, on_teardown);
	INIT_WORK(&mount->discard, on_discard);
	INIT_DELAYED_WORK(&mount->pause, on_pause_over);
	INIT_DELAYED_WORK(&mount->reconnect, on_reconnect);
	INIT_DELAYED_WORK(&mount->tick, on_tick);

	mount->source = kstrdup(source ?: "", GFP_KERNEL);
	if (mount->source && !rdmaxx_stats_init(&mount->stats))
		mount->session = p9rdma_create(
			&(struct p9rdma_objects){ mount, &mount->cm,
						  &mount->req_lock },
			&mount->options);
	if (mount->session)
		return 0;
	release_mount(mount);
	return -ENOMEM;
}

int p9rdma_start_mount(struct p9rdma_mount *mount)
{
	const int msize = p9rdma_connect(mount->session, mount->source);

	if (msize < 0)
		return msize;
	rdmaxx_stats_publish(&mount->stats);
	trace_rdmaxx_9p_mount(mount);
	return msize;
}

void p9rdma_stop_mount(struct p9rdma_mount *mount)
{
	rdmaxx_stats_unpublish(&mount->stats);
	p9rdma_nofs(mount->was_connecting = !p9rdma_unmount(mount->session));
	cancel_delayed_work_sync(&mount->tick);
}

void p9rdma_put_mount(struct p9rdma_mount *mount)
{
	if (mount->was_connecting)
		queue_work(p9rdma_wq, &mount->discard);
	else
		on_discard(&mount->discard);
}
