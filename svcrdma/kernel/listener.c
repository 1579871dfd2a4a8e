// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/*
 * A listener. As with TCP, a client is accepted as soon as it asks, and its
 * connection then waits here, in turn, for an nfsd thread to adopt it.
 */
#undef pr_fmt
#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include <linux/slab.h>

#include "adaptor.h"

#define SVCRDMA_REBIND_INTERVAL (HZ / 4)
/* Of requests that the connection manager has yet to pass on. Only iWARP has one. */
#define SVCRDMA_BACKLOG 1024

struct svcrdma_listener {
	struct svc_xprt svc;
	struct mutex id_lock; /* guards id and detached */
	struct rdma_cm_id *id; /* NULL while no device has the address */
	bool detached;
	struct delayed_work rebind;
	spinlock_t lock; /* guards pending */
	struct list_head pending;
};

/* Connections of all listeners, until each is torn down. */
atomic_t svcrdma_nr_open;

static struct svcrdma_listener *to_listener(struct svc_xprt *svc)
{
	return container_of(svc, struct svcrdma_listener, svc);
}

/* The connection manager then rejects the client, and destroys @id. */
static int svcrdma_reject(struct rdma_cm_id *id, enum rdmaxx_error cause,
			  const char *text)
{
	atomic_dec(&svcrdma_nr_open);
	svcrdma_count(NULL, svcrdma_stat_connections_rejected, 1);
	svcrdma_count_error(NULL, cause);
	pr_warn_ratelimited("%pISpc: rejected: %s\n", &id->route.addr.dst_addr,
			    text);
	return -ECONNREFUSED;
}

/*
 * Setting up a queue pair takes milliseconds. In the event handler, a crowd would
 * keep the connection manager from its other messages until they had timed out.
 */
static void svcrdma_accept_in_turn(struct work_struct *work)
{
	struct svcrdma_xprt *xprt =
		container_of(work, struct svcrdma_xprt, accept);
	struct svcrdma_listener *listener = to_listener(xprt->listener);

	if (READ_ONCE(listener->detached))
		svcrdma_close(xprt, RDMAXX_ERROR_none, 0);
	svcrdma_xprt_accept(xprt);
	spin_lock(&listener->lock);
	list_add_tail(&xprt->pending, &listener->pending);
	set_bit(XPT_CONN, &listener->svc.xpt_flags);
	spin_unlock(&listener->lock);
	svc_xprt_enqueue(&listener->svc);
}

static int svcrdma_connect_request(struct svcrdma_listener *listener,
				   struct rdma_cm_id *id,
				   const struct rdma_conn_param *param)
{
	struct svcrdma_xprt *xprt;

	if (!svcrdma_admit(atomic_inc_return(&svcrdma_nr_open)))
		return svcrdma_reject(id, RDMAXX_ERROR_server_full,
				      "too many connections (max_connections)");
	xprt = svcrdma_xprt_open(&listener->svc, id, param);
	if (!xprt)
		return svcrdma_reject(
			id, RDMAXX_ERROR_no_memory,
			rdmaxx_error_text(RDMAXX_ERROR_no_memory));
	INIT_WORK(&xprt->accept, svcrdma_accept_in_turn);
	queue_work(svcrdma_accept_wq, &xprt->accept);
	return 0;
}

static int svcrdma_listener_event(struct rdma_cm_id *id,
				  struct rdma_cm_event *event)
{
	struct svcrdma_listener *listener = id->context;

	switch (event->event) {
	case RDMA_CM_EVENT_CONNECT_REQUEST:
		return svcrdma_connect_request(listener, id,
					       &event->param.conn);
	case RDMA_CM_EVENT_ADDR_CHANGE:
	case RDMA_CM_EVENT_DEVICE_REMOVAL:
		mod_delayed_work(svcrdma_wq, &listener->rebind, 0);
		return 0;
	default:
		return 0;
	}
}

static int svcrdma_listen(struct svcrdma_listener *listener)
{
	struct svc_xprt *svc = &listener->svc;
	struct rdma_cm_id *id;
	int err;

	id = rdma_create_id(svc->xpt_net, svcrdma_listener_event, listener,
			    RDMA_PS_TCP, IB_QPT_RC);
	if (IS_ERR(id))
		return PTR_ERR(id);
	/* So that the IPv4 and IPv6 listeners can share a port. */
	err = rdma_set_afonly(id, 1);
	if (!err)
		err = rdma_bind_addr(id, (struct sockaddr *)&svc->xpt_local);
	if (!err)
		err = rdma_listen(id, SVCRDMA_BACKLOG);
	if (err) {
		rdma_destroy_id(id);
		return err;
	}
	svc_xprt_set_local(svc, (struct sockaddr *)&id->route.addr.src_addr,
			   svc->xpt_locallen);
	listener->id = id;
	return 0;
}

/* Returns whether it was listening. No event is delivered afterwards. */
static bool svcrdma_unlisten(struct svcrdma_listener *listener)
{
	struct rdma_cm_id *id = listener->id;

	listener->id = NULL;
	if (id)
		rdma_destroy_id(id);
	return id;
}

/*
 * A listener on one address follows that address to another device. For a while
 * none may have it: a driver is being reloaded, or the RDMA core has yet to put
 * back the GIDs that it drops when a bond fails over.
 */
static void svcrdma_follow_address(struct svcrdma_listener *listener)
{
	const struct sockaddr_storage *address = &listener->svc.xpt_local;
	bool was_listening = svcrdma_unlisten(listener);
	int err = svcrdma_listen(listener);

	if (err)
		queue_delayed_work(svcrdma_wq, &listener->rebind,
				   SVCRDMA_REBIND_INTERVAL);
	if (err && was_listening)
		pr_warn("waiting to listen on %pISpc: %pe\n", address,
			ERR_PTR(err));
	else if (!err && !was_listening)
		pr_info("listening on %pISpc again\n", address);
}

static void svcrdma_rebind(struct work_struct *work)
{
	struct svcrdma_listener *listener =
		container_of(work, struct svcrdma_listener, rebind.work);

	mutex_lock(&listener->id_lock);
	if (!listener->detached)
		svcrdma_follow_address(listener);
	mutex_unlock(&listener->id_lock);
}

/* Takes a connection off the listener, or returns NULL. */
static struct svcrdma_xprt *svcrdma_pop(struct svcrdma_listener *listener)
{
	struct svcrdma_xprt *xprt;

	spin_lock(&listener->lock);
	xprt = list_first_entry_or_null(&listener->pending, struct svcrdma_xprt,
					pending);
	if (xprt)
		list_del(&xprt->pending);
	if (list_empty(&listener->pending))
		clear_bit(XPT_CONN, &listener->svc.xpt_flags);
	spin_unlock(&listener->lock);
	return xprt;
}

static struct svc_xprt *svcrdma_listener_accept(struct svc_xprt *svc)
{
	struct svcrdma_xprt *xprt = svcrdma_pop(to_listener(svc));

	return xprt ? &xprt->svc : NULL;
}

static void svcrdma_listener_detach(struct svc_xprt *svc)
{
	struct svcrdma_listener *listener = to_listener(svc);
	struct svcrdma_xprt *xprt;

	mutex_lock(&listener->id_lock);
	WRITE_ONCE(listener->detached, true);
	svcrdma_unlisten(listener);
	mutex_unlock(&listener->id_lock);
	cancel_delayed_work_sync(&listener->rebind);
	flush_workqueue(svcrdma_accept_wq);
	if (test_bit(XPT_DEAD, &svc->xpt_flags) &&
	    !svc->xpt_server->sv_nrthreads)
		svcrdma_close_siblings(svc);
	while ((xprt = svcrdma_pop(listener)))
		svcrdma_xprt_discard(xprt);
}

static void svcrdma_listener_free(struct svc_xprt *svc)
{
	kfree(to_listener(svc));
}

static struct svc_xprt *svcrdma_listener_create(struct svc_serv *serv,
						struct net *net,
						struct sockaddr *address,
						int length, int flags)
{
	struct svcrdma_listener *listener;
	int err;

	listener = kzalloc(sizeof(*listener), GFP_KERNEL);
	if (!listener)
		return ERR_PTR(-ENOMEM);
	svc_xprt_init(net, &svcrdma_class, &listener->svc, serv);
	set_bit(XPT_LISTENER, &listener->svc.xpt_flags);
	svc_xprt_set_local(&listener->svc, address, length);
	mutex_init(&listener->id_lock);
	INIT_DELAYED_WORK(&listener->rebind, svcrdma_rebind);
	spin_lock_init(&listener->lock);
	INIT_LIST_HEAD(&listener->pending);

	mutex_lock(&listener->id_lock);
	err = svcrdma_listen(listener);
	mutex_unlock(&listener->id_lock);
	if (!err)
		return &listener->svc;

	pr_warn("cannot listen on %pISpc: %pe%s\n", address, ERR_PTR(err),
		err == -EADDRNOTAVAIL ?
			" (the port is taken, or no RDMA device has the address)" :
			"");
	svcrdma_listener_detach(&listener->svc);
	svcrdma_put_unadopted(&listener->svc);
	return ERR_PTR(err);
}

/* The RPC server calls this after every dispatch, even of a listener. */
static void svcrdma_listener_release_ctxt(struct svc_xprt *svc, void *ctxt)
{
}

const struct svc_xprt_ops svcrdma_listener_ops = {
	.xpo_create = svcrdma_listener_create,
	.xpo_accept = svcrdma_listener_accept,
	.xpo_release_ctxt = svcrdma_listener_release_ctxt,
	.xpo_detach = svcrdma_listener_detach,
	.xpo_free = svcrdma_listener_free,
};
