// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/*
 * A connection's life as a svc_xprt. Whatever ends it calls svcrdma_close(),
 * and one work item lets go of the device. That needs no nfsd thread, so a
 * device can be removed while nfsd is stuck.
 */
#undef pr_fmt
#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include <linux/delay.h>
#include <linux/slab.h>
#include <linux/sunrpc/addr.h>

#include "adaptor.h"
#include "trace.h"

#define SVCRDMA_TICK_INTERVAL (2 * HZ)

static void svcrdma_step_to_teardown(struct svcrdma_xprt *xprt)
{
	if (atomic_dec_and_test(&xprt->steps_to_teardown))
		queue_work(svcrdma_wq, &xprt->teardown);
}

void svcrdma_close(struct svcrdma_xprt *xprt, enum rdmaxx_error cause,
		   u32 status)
{
	if (atomic_xchg(&xprt->closing, 1))
		return;
	xprt->cause = cause;
	xprt->status = status;
	svcrdma_step_to_teardown(xprt);
}

static void svcrdma_teardown(struct work_struct *work)
{
	struct svcrdma_xprt *xprt =
		container_of(work, struct svcrdma_xprt, teardown);

	if (xprt->cause) {
		svcrdma_count(xprt, svcrdma_stat_connections_failed, 1);
		svcrdma_count_error(xprt, xprt->cause);
		pr_warn_ratelimited("%s: closing: %s\n",
				    xprt->svc.xpt_remotebuf,
				    xprt->status ?
					    rdmaxx_status_text(xprt->status) :
					    rdmaxx_error_text(xprt->cause));
	}
	down_write(&xprt->teardown_sem);
	svcrdma_shutdown(xprt->engine);
	up_write(&xprt->teardown_sem);
	svcrdma_unregister(xprt);
	cancel_delayed_work_sync(&xprt->tick);
	compat_svc_waker_stop(&xprt->waker);
	rdmaxx_stats_unpublish(&xprt->stats);
	/* Last, because the removal of a device waits for its IDs. */
	rdma_destroy_id(xprt->endpoint.id);

	trace_rdmaxx_svc_close(xprt);
	atomic_dec(&svcrdma_nr_open);
	svcrdma_count(xprt, svcrdma_stat_connections_closed, 1);
	svc_xprt_deferred_close(&xprt->svc);
	complete(&xprt->released);
}

void svcrdma_log_refusal(struct svcrdma_xprt *xprt, u32 xid,
			 enum rdmaxx_error cause)
{
	svcrdma_count_error(xprt, cause);
	pr_warn_ratelimited("%s: refused XID 0x%08x: %s\n",
			    xprt->svc.xpt_remotebuf, xid,
			    rdmaxx_error_text(cause));
}

bool svcrdma_wait_for_memory(struct svcrdma_xprt *xprt)
{
	msleep(SVCRDMA_MEMORY_WAIT_MS);
	return !atomic_read(&xprt->closing) &&
	       !test_bit(XPT_CLOSE, &xprt->svc.xpt_flags);
}

void svcrdma_tick_later(struct svcrdma_xprt *xprt)
{
	if (!delayed_work_pending(&xprt->tick))
		queue_delayed_work(svcrdma_wq, &xprt->tick,
				   SVCRDMA_TICK_INTERVAL);
}

static void svcrdma_tick_now(struct work_struct *work)
{
	struct svcrdma_xprt *xprt =
		container_of(work, struct svcrdma_xprt, tick.work);

	down_read(&xprt->teardown_sem);
	svcrdma_tick(xprt->engine, ktime_to_ms(ktime_get()));
	up_read(&xprt->teardown_sem);
}

void svcrdma_wake(struct svcrdma_xprt *xprt)
{
	/* A thread that clears the flag must then see why it was set. */
	smp_mb__before_atomic();
	set_bit(XPT_DATA, &xprt->svc.xpt_flags);
	/* Pairs with the clearing of XPT_BUSY in svc_xprt_received(). */
	smp_mb__after_atomic();
	compat_svc_wake(&xprt->waker);
}

bool svcrdma_try_busy(struct svcrdma_xprt *xprt)
{
	return !test_and_set_bit(XPT_BUSY, &xprt->svc.xpt_flags);
}

void svcrdma_end_busy(struct svcrdma_xprt *xprt, bool more)
{
	if (more)
		set_bit(XPT_DATA, &xprt->svc.xpt_flags);
	svc_xprt_received(&xprt->svc);
}

static void svcrdma_completed(struct rdmaxx_endpoint *endpoint)
{
	svcrdma_signalled(
		container_of(endpoint, struct svcrdma_xprt, endpoint)->engine);
}

static void svcrdma_failed(struct rdmaxx_endpoint *endpoint, u32 status)
{
	svcrdma_close(container_of(endpoint, struct svcrdma_xprt, endpoint),
		      RDMAXX_ERROR_link_failed, status);
}

static void svcrdma_last_wqe_reached(struct rdmaxx_endpoint *endpoint)
{
	svcrdma_flushed(
		container_of(endpoint, struct svcrdma_xprt, endpoint)->engine);
}

/*
 * A connection often outlives a bond's failover. If it does not, the client finds
 * out no sooner for our closing it: a disconnect cannot be sent just then.
 */
static int svcrdma_event(struct rdma_cm_id *id, struct rdma_cm_event *event)
{
	const u32 status = rdmaxx_status(RDMAXX_CM_EVENT, event->event);

	switch (event->event) {
	case RDMA_CM_EVENT_ESTABLISHED:
	case RDMA_CM_EVENT_ADDR_CHANGE:
		break;
	case RDMA_CM_EVENT_DISCONNECTED:
		svcrdma_close(id->context, RDMAXX_ERROR_none, 0);
		break;
	case RDMA_CM_EVENT_DEVICE_REMOVAL:
		svcrdma_close(id->context, RDMAXX_ERROR_device_removed, status);
		break;
	default:
		svcrdma_close(id->context, RDMAXX_ERROR_link_failed, status);
	}
	return 0;
}

static void svcrdma_detach(struct svc_xprt *svc)
{
	struct svcrdma_xprt *xprt = to_svcrdma(svc);

	svcrdma_close(xprt, RDMAXX_ERROR_none, 0);
	wait_for_completion(&xprt->released);
}

static void svcrdma_free(struct svc_xprt *svc)
{
	struct svcrdma_xprt *xprt = to_svcrdma(svc);

	svcrdma_destroy(xprt->engine);
	rdmaxx_stats_destroy(&xprt->stats);
	kfree(xprt->request.private_data);
	kfree(xprt);
}

/* Credits bound the replies, and a reply never waits in a thread. */
static int svcrdma_has_wspace(struct svc_xprt *svc)
{
	return 1;
}

/* Our address has gone. The detach that follows does all that is needed. */
static void svcrdma_kill_temp_xprt(struct svc_xprt *svc)
{
}

static const struct svc_xprt_ops svcrdma_xprt_ops = {
	.xpo_has_wspace = svcrdma_has_wspace,
	.xpo_recvfrom = svcrdma_recvfrom,
	.xpo_sendto = svcrdma_sendto,
	.xpo_result_payload = svcrdma_result_payload,
	.xpo_release_ctxt = svcrdma_release_ctxt,
	.xpo_detach = svcrdma_detach,
	.xpo_free = svcrdma_free,
	.xpo_kill_temp_xprt = svcrdma_kill_temp_xprt,
	COMPAT_SVC_XPRT_OPS
};

static void svcrdma_set_addresses(struct svc_xprt *svc, struct rdma_addr *addr)
{
	struct sockaddr *local = (struct sockaddr *)&addr->src_addr;
	struct sockaddr *remote = (struct sockaddr *)&addr->dst_addr;

	svc_xprt_set_local(svc, local, svc_addr_len(local));
	svc_xprt_set_remote(svc, remote, svc_addr_len(remote));
	/* A client reconnects from a new port, which the reply cache keys on. */
	rpc_set_port((struct sockaddr *)&svc->xpt_remote, 0);
	if (rpc_cmp_addr(local, remote))
		set_bit(XPT_LOCAL, &svc->xpt_flags);
}

static struct svcrdma_xprt *svcrdma_xprt_alloc(void)
{
	struct svcrdma_xprt *xprt = rdmaxx_alloc(sizeof(*xprt));

	if (!xprt)
		return NULL;
	memset(xprt, 0, sizeof(*xprt));
	if (!rdmaxx_stats_init(&xprt->stats))
		xprt->engine = svcrdma_create(xprt, svcrdma_server);
	if (!xprt->engine) {
		rdmaxx_stats_destroy(&xprt->stats);
		kfree(xprt);
		return NULL;
	}
	atomic_set(&xprt->steps_to_teardown, 2);
	init_rwsem(&xprt->teardown_sem);
	init_completion(&xprt->released);
	INIT_WORK(&xprt->teardown, svcrdma_teardown);
	INIT_DELAYED_WORK(&xprt->tick, svcrdma_tick_now);
	compat_svc_waker_init(&xprt->waker, &xprt->svc);
	return xprt;
}

/**
 * svcrdma_xprt_open - take up a client's request to connect
 * @listener: the listener that it came to
 * @id: the new connection's ID
 * @param: what the client asked for
 *
 * Context: The listener's event handler.
 * Return: A connection that owns @id, for svcrdma_xprt_accept(). NULL if memory
 * ran out.
 */
struct svcrdma_xprt *svcrdma_xprt_open(struct svc_xprt *listener,
				       struct rdma_cm_id *id,
				       const struct rdma_conn_param *param)
{
	const u8 length = param->private_data ? param->private_data_len : 0;
	u8 *private_data = kmemdup(param->private_data, length, GFP_KERNEL);
	struct svcrdma_xprt *xprt = private_data ? svcrdma_xprt_alloc() : NULL;

	if (!xprt) {
		kfree(private_data);
		return NULL;
	}
	xprt->listener = listener;
	xprt->request = (struct svcrdma_request){
		.private_data = private_data,
		.private_data_len = length,
		.reads_in_flight = param->initiator_depth,
		.max_message = listener->xpt_server->sv_max_mesg,
		.now_ms = ktime_to_ms(ktime_get()),
		.needs_aligned_writes = COMPAT_NFSD_NEEDS_ALIGNED_WRITES,
	};
	svcrdma_fill_request(&xprt->request);
	svc_xprt_init(listener->xpt_net, &svcrdma_class, &xprt->svc,
		      listener->xpt_server);
	xprt->svc.xpt_ops = &svcrdma_xprt_ops;
	set_bit(XPT_CONG_CTRL, &xprt->svc.xpt_flags);
	set_bit(XPT_CACHE_AUTH, &xprt->svc.xpt_flags);
	svcrdma_set_addresses(&xprt->svc, &id->route.addr);
	strscpy(xprt->device, id->device->name, sizeof(xprt->device));
	xprt->endpoint = (struct rdmaxx_endpoint){ id, svcrdma_completed,
						   svcrdma_failed,
						   svcrdma_last_wqe_reached };
	id->context = xprt;
	id->event_handler = svcrdma_event;

	svcrdma_count(xprt, svcrdma_stat_connections_accepted, 1);
	return xprt;
}

/*
 * May sleep. Answers the client, unless it has given up. The connection is then
 * for nfsd to adopt, or for svcrdma_xprt_discard(). It may be closing already.
 */
void svcrdma_xprt_accept(struct svcrdma_xprt *xprt)
{
	svcrdma_register(xprt);
	down_write(&xprt->teardown_sem);
	if (!atomic_read(&xprt->closing))
		svcrdma_accept(xprt->engine, &xprt->endpoint, &xprt->request,
			       &xprt->params);
	trace_rdmaxx_svc_accept(xprt);
	rdmaxx_stats_publish(&xprt->stats);
	up_write(&xprt->teardown_sem);
	svcrdma_step_to_teardown(xprt);
}

/* May sleep. Ends a connection that nfsd never adopted. */
void svcrdma_xprt_discard(struct svcrdma_xprt *xprt)
{
	svcrdma_detach(&xprt->svc);
	svcrdma_put_unadopted(&xprt->svc);
}
