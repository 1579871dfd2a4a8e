// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/* Passes calls and replies between nfsd's xdr_bufs and the engine. */
#include "adaptor.h"
#include "trace.h"

static struct svcrdma_pages svcrdma_reply_pages(const struct svc_rqst *rqstp)
{
	return (struct svcrdma_pages){
		.pages = rqstp->rq_respages,
		.count = rqstp->rq_page_end - rqstp->rq_respages,
		.used = rqstp->rq_next_page - rqstp->rq_respages,
	};
}

static int svcrdma_deliver(struct svc_rqst *rqstp, struct svcrdma_call *call,
			   const struct svcrdma_message *message)
{
	struct svc_xprt *svc = rqstp->rq_xprt;
	struct xdr_buf *arg = &rqstp->rq_arg;

	arg->head[0].iov_base = message->head;
	arg->head[0].iov_len = message->head_len;
	/* nfsd looks up pages[0] even when it has no use for it. */
	if (message->pages)
		arg->pages = message->pages;
	arg->page_len = message->page_len;
	arg->len = message->head_len + message->page_len;
	arg->buflen = arg->len;

	rqstp->rq_xprt_ctxt = call;
	rqstp->rq_prot = SVCRDMA_IDENT;
	svc_xprt_copy_addrs(rqstp, svc);
	/* RDMA has no privileged ports that every client could use. */
	set_bit(RQ_SECURE, &rqstp->rq_flags);
	assign_bit(RQ_LOCAL, &rqstp->rq_flags,
		   test_bit(XPT_LOCAL, &svc->xpt_flags));
	trace_rdmaxx_svc_call(to_svcrdma(svc), arg);
	return arg->len;
}

int svcrdma_recvfrom(struct svc_rqst *rqstp)
{
	struct svc_xprt *svc = rqstp->rq_xprt;
	struct svcrdma_xprt *xprt = to_svcrdma(svc);
	struct svcrdma_message message;
	struct svcrdma_pages pages;
	struct svcrdma_call *call;
	bool more, ready;

	compat_svc_reset_reply_pages(rqstp);
	clear_bit(XPT_DATA, &svc->xpt_flags);
	/* An event from here on either sets the flag again or is polled. */
	smp_mb__after_atomic();

	down_read(&xprt->teardown_sem);
	call = svcrdma_next(xprt->engine, &more);
	svcrdma_end_busy(xprt, more);
	pages = svcrdma_reply_pages(rqstp);
	ready = call && svcrdma_process(xprt->engine, call, &pages, &message);
	up_read(&xprt->teardown_sem);

	return ready ? svcrdma_deliver(rqstp, call, &message) : 0;
}

int svcrdma_result_payload(struct svc_rqst *rqstp, unsigned int offset,
			   unsigned int length)
{
	const struct svcrdma_result result = {
		.offset = offset,
		.length = length,
		.flavor = rqstp->rq_cred.cr_flavor,
		.misplaced = compat_nfsd_misplaced_read(rqstp, offset, length),
	};

	return svcrdma_mark_result(to_svcrdma(rqstp->rq_xprt)->engine,
				   rqstp->rq_xprt_ctxt, &result);
}

int svcrdma_sendto(struct svc_rqst *rqstp)
{
	struct svcrdma_xprt *xprt = to_svcrdma(rqstp->rq_xprt);
	struct svcrdma_call *call = rqstp->rq_xprt_ctxt;
	struct svcrdma_pages pages = svcrdma_reply_pages(rqstp);
	int err;

	trace_rdmaxx_svc_reply(xprt, &rqstp->rq_res);
	rqstp->rq_xprt_ctxt = NULL;
	down_read(&xprt->teardown_sem);
	/* A deferred call was received with other pages. */
	err = svcrdma_reply(xprt->engine, call, &rqstp->rq_res,
			    rqstp->rq_deferred ? NULL : &pages);
	up_read(&xprt->teardown_sem);
	rqstp->rq_next_page = pages.pages + pages.used;
	return err;
}

/* A call gets here only if it was never answered. */
void svcrdma_release_ctxt(struct svc_xprt *svc, void *call)
{
	if (call)
		svcrdma_drop(to_svcrdma(svc)->engine, call);
}
