// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/*
 * Sleeping and waking. A completion's interrupt wakes the caller that has
 * waited longest, whose reply it most likely is; with no caller, a worker.
 */
#include <linux/sched/signal.h>

#include "adaptor.h"

static void pass_signal_on(struct p9rdma_mount *mount)
{
	struct p9rdma_caller *first =
		list_first_entry_or_null(&mount->callers, typeof(*first), node);

	if (first)
		wake_up_process(first->task);
	else
		queue_work(p9rdma_completion_wq, &mount->unattended);
}

void p9rdma_on_completion(struct rdmaxx_endpoint *endpoint)
{
	struct p9rdma_mount *mount =
		container_of(endpoint, struct p9rdma_mount, cm.endpoint);
	unsigned long flags;

	spin_lock_irqsave(&mount->signal_lock, flags);
	WRITE_ONCE(mount->signalled, true);
	pass_signal_on(mount);
	spin_unlock_irqrestore(&mount->signal_lock, flags);
}

void p9rdma_on_failure(struct rdmaxx_endpoint *endpoint, u32 status)
{
	struct p9rdma_mount *mount =
		container_of(endpoint, struct p9rdma_mount, cm.endpoint);

	WRITE_ONCE(mount->failure, status);
	queue_work(p9rdma_completion_wq, &mount->unattended);
}

/* The queue signals again only once it is armed, which comes after this. */
bool p9rdma_take_signal(struct p9rdma_mount *mount)
{
	return READ_ONCE(mount->signalled) && xchg(&mount->signalled, false);
}

void p9rdma_add_poller(struct p9rdma_caller *caller)
{
	spin_lock_irq(&caller->mount->signal_lock);
	list_add_tail(&caller->node, &caller->mount->callers);
	spin_unlock_irq(&caller->mount->signal_lock);
}

void p9rdma_remove_poller(struct p9rdma_caller *caller)
{
	struct p9rdma_mount *mount = caller->mount;

	spin_lock_irq(&mount->signal_lock);
	list_del(&caller->node);
	if (READ_ONCE(mount->signalled))
		pass_signal_on(mount);
	spin_unlock_irq(&mount->signal_lock);
}

void p9rdma_sleep(struct p9rdma_caller *caller, u32 timeout_ms)
{
	struct p9rdma_mount *mount = caller->mount;
	const bool killable = !timeout_ms && !(current->flags & PF_EXITING);

	WRITE_ONCE(caller->woken, false);
	mutex_unlock(&mount->req_lock);
	set_current_state(killable ? TASK_KILLABLE : TASK_IDLE);
	if (!READ_ONCE(caller->woken) && !READ_ONCE(mount->signalled))
		schedule_timeout(timeout_ms ? msecs_to_jiffies(timeout_ms) :
					      MAX_SCHEDULE_TIMEOUT);
	__set_current_state(TASK_RUNNING);
	mutex_lock(&mount->req_lock);
}

void p9rdma_wake(struct p9rdma_caller *caller)
{
	WRITE_ONCE(caller->woken, true);
	if (caller->task != current)
		wake_up_process(caller->task);
}

/* The 9P core hides pending signals, by clearing TIF_SIGPENDING. */
enum p9rdma_task_state p9rdma_current_state(void)
{
	const int exit_signal_mask = 0x7f;

	if (current->flags & PF_KTHREAD)
		return P9RDMA_TASK_UNKILLABLE;
	if (!(current->flags & PF_EXITING))
		return __fatal_signal_pending(current) ? P9RDMA_TASK_KILLED :
							 P9RDMA_TASK_LIVE;
	return READ_ONCE(current->signal->group_exit_code) & exit_signal_mask ?
		       P9RDMA_TASK_KILLED :
		       P9RDMA_TASK_UNKILLABLE;
}

u32 p9rdma_task_id(void)
{
	return task_pid_nr(current);
}
