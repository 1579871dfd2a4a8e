// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/*
 * The NFSv4.1 backchannel (RFC 8167): an RPC client transport that sends on a
 * server connection. Its congestion window holds the client's credit grant.
 */
#include <linux/inet.h>
#include <linux/seq_file.h>
#include <linux/slab.h>
#include <linux/sunrpc/addr.h>
#include <linux/sunrpc/sched.h>

#include <common/kernel/faults.h>

#include "adaptor.h"
#include "trace.h"

struct svcrdma_backchannel {
	struct rpc_xprt rpc; /* first, as xprt_alloc() requires */
	char address[INET6_ADDRSTRLEN + IPV6_SCOPE_ID_LEN];
};

/* nfsd gives each of its clients a timeout of its own. */
static const struct rpc_timeout svcrdma_bc_timeout = {
	.to_initval = 60 * HZ,
	.to_maxval = 60 * HZ,
};

static int svcrdma_bc_alloc(struct rpc_task *task)
{
	struct rpc_rqst *rqst = task->tk_rqstp;

	rqst->rq_buffer = kmalloc(rqst->rq_callsize + rqst->rq_rcvsize,
				  GFP_NOIO | __GFP_NORETRY | __GFP_NOWARN);
	if (!rqst->rq_buffer)
		return -ENOMEM;
	rqst->rq_rbuffer = rqst->rq_buffer + rqst->rq_callsize;
	return 0;
}

static void svcrdma_bc_free(struct rpc_task *task)
{
	kfree(task->tk_rqstp->rq_buffer);
}

/* nfsd holds the server connection for as long as it sends callbacks on it. */
static int svcrdma_bc_send(struct rpc_rqst *rqst)
{
	struct svcrdma_xprt *xprt = to_svcrdma(rqst->rq_xprt->bc_xprt);
	int err = -ENOTCONN;

	if (!xprt_request_get_cong(rqst->rq_xprt, rqst))
		return -EBADSLT;
	rqst->rq_xtime = ktime_get();
	trace_rdmaxx_svc_callback(xprt, &rqst->rq_snd_buf);

	/*
	 * rpciod must not wait for a teardown, which can itself wait for
	 * memory. Only a teardown makes this fail.
	 */
	if (down_read_trylock(&xprt->teardown_sem)) {
		err = svcrdma_callback(xprt->engine, be32_to_cpu(rqst->rq_xid),
				       &rqst->rq_snd_buf);
		up_read(&xprt->teardown_sem);
	}
	rdmaxx_fault_delay();
	/* Or the RPC client would retry at once, until nfsd noticed the close. */
	if (err == -ENOTCONN)
		xprt_disconnect_done(rqst->rq_xprt);
	return err;
}

struct rpc_rqst *svcrdma_callback_fill(struct svcrdma_xprt *xprt, u32 xid,
				       const u8 *reply, u32 length)
{
	/* Pairs with svcrdma_bc_setup(). */
	struct rpc_xprt *rpc = smp_load_acquire(&xprt->svc.xpt_bc_xprt);
	struct rpc_rqst *rqst;

	if (!rpc)
		return NULL;
	spin_lock(&rpc->queue_lock);
	rqst = xprt_lookup_rqst(rpc, cpu_to_be32(xid));
	/*
	 * A length means that another thread has a reply with this XID. A pin
	 * does not: the sender has one until it returns.
	 */
	if (rqst && !rqst->rq_private_buf.len &&
	    length <= rqst->rq_private_buf.head[0].iov_len) {
		memcpy(rqst->rq_private_buf.head[0].iov_base, reply, length);
		rqst->rq_private_buf.len = length;
		xprt_pin_rqst(rqst);
	} else {
		rqst = NULL;
	}
	spin_unlock(&rpc->queue_lock);
	return rqst;
}

void svcrdma_callback_complete(struct rpc_rqst *rqst, u32 length, u32 credits)
{
	struct rpc_xprt *rpc = rqst->rq_xprt;

	spin_lock(&rpc->transport_lock);
	rpc->cwnd = credits << RPC_CWNDSHIFT;
	xprt_release_rqst_cong(rqst->rq_task);
	spin_unlock(&rpc->transport_lock);

	spin_lock(&rpc->queue_lock);
	xprt_complete_rqst(rqst->rq_task, length);
	xprt_unpin_rqst(rqst);
	spin_unlock(&rpc->queue_lock);
}

static void svcrdma_bc_destroy(struct rpc_xprt *rpc)
{
	xprt_free(rpc);
	module_put(THIS_MODULE);
}

static void svcrdma_bc_print_stats(struct rpc_xprt *rpc, struct seq_file *seq)
{
	seq_printf(seq, "\txprt:\trdma %lu %lu\n", rpc->stat.sends,
		   rpc->stat.recvs);
}

static const struct rpc_xprt_ops svcrdma_bc_ops = {
	.reserve_xprt = xprt_reserve_xprt_cong,
	.release_xprt = xprt_release_xprt_cong,
	.alloc_slot = xprt_alloc_slot,
	.free_slot = xprt_free_slot,
	.release_request = xprt_release_rqst_cong,
	.buf_alloc = svcrdma_bc_alloc,
	.buf_free = svcrdma_bc_free,
	.send_request = svcrdma_bc_send,
	.wait_for_reply_request = xprt_wait_for_reply_request_def,
	.close = xprt_disconnect_done,
	.destroy = svcrdma_bc_destroy,
	.print_stats = svcrdma_bc_print_stats,
};

static void svcrdma_bc_set_address(struct svcrdma_backchannel *bc,
				   const struct xprt_create *args)
{
	const char **strings = bc->rpc.address_strings;

	memcpy(&bc->rpc.addr, args->dstaddr, args->addrlen);
	bc->rpc.addrlen = args->addrlen;
	rpc_ntop(args->dstaddr, bc->address, sizeof(bc->address));
	strings[RPC_DISPLAY_ADDR] = bc->address;
	strings[RPC_DISPLAY_PORT] = "0";
	strings[RPC_DISPLAY_PROTO] = "rdma";
	strings[RPC_DISPLAY_NETID] =
		args->dstaddr->sa_family == AF_INET6 ? "rdma6" : "rdma";
}

static struct rpc_xprt *svcrdma_bc_setup(struct xprt_create *args)
{
	struct svc_xprt *svc = args->bc_xprt;
	struct rpc_xprt *rpc;

	/* sysfs lets root ask for a second one. */
	if (!svc || svc->xpt_bc_xprt || args->addrlen > sizeof(rpc->addr))
		return ERR_PTR(-EINVAL);
	rpc = xprt_alloc(args->net, sizeof(struct svcrdma_backchannel), 1,
			 to_svcrdma(svc)->params.callback_credits);
	if (!rpc)
		return ERR_PTR(-ENOMEM);

	svcrdma_bc_set_address(
		container_of(rpc, struct svcrdma_backchannel, rpc), args);
	rpc->ops = &svcrdma_bc_ops;
	rpc->xprt_class = &svcrdma_backchannel_class;
	rpc->prot = svcrdma_backchannel_class.ident;
	rpc->timeout = &svcrdma_bc_timeout;
	rpc->bc_xprt = svc;
	/* One credit, until the first reply grants more. */
	rpc->cwnd = RPC_CWNDSCALE;
	xprt_set_bound(rpc);
	xprt_set_connected(rpc);

	__module_get(THIS_MODULE);
	/* The connection's own reference, published to its receiving threads. */
	smp_store_release(&svc->xpt_bc_xprt, xprt_get(rpc));
	return rpc;
}

struct xprt_class svcrdma_backchannel_class = {
	.list = LIST_HEAD_INIT(svcrdma_backchannel_class.list),
	.ident = SVCRDMA_IDENT | XPRT_TRANSPORT_BC,
	.setup = svcrdma_bc_setup,
	.owner = THIS_MODULE,
	.name = "svcrdma backchannel",
	.netid = { "" },
};
