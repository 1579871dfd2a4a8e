/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/* How the RPC server differs between kernels. See scripts/probes/. */
#ifndef RDMAXX_COMPAT_SUNRPC_H
#define RDMAXX_COMPAT_SUNRPC_H

#include <linux/sunrpc/svc_xprt.h>
#include <linux/workqueue.h>

#include "probes.h"

#if !HAVE_SVC_RELEASE_CTXT
#error "rdmaxx needs xpo_release_ctxt in the RPC server, as in Linux 5.15.113 or 6.1.30"
#endif

/* Calls svc_xprt_enqueue() from any context, even a hard interrupt. */
struct compat_svc_waker {
	struct svc_xprt *svc;
#if !HAVE_SVC_LOCKLESS_ENQUEUE
	struct work_struct relay;
#endif
};

#if HAVE_SVC_LOCKLESS_ENQUEUE

static inline void compat_svc_waker_init(struct compat_svc_waker *waker,
					 struct svc_xprt *svc)
{
	waker->svc = svc;
}

static inline void compat_svc_wake(struct compat_svc_waker *waker)
{
	svc_xprt_enqueue(waker->svc);
}

static inline void compat_svc_waker_stop(struct compat_svc_waker *waker)
{
}

#else

static inline void compat_svc_relay(struct work_struct *work)
{
	struct compat_svc_waker *waker =
		container_of(work, struct compat_svc_waker, relay);

	svc_xprt_enqueue(waker->svc);
}

static inline void compat_svc_waker_init(struct compat_svc_waker *waker,
					 struct svc_xprt *svc)
{
	waker->svc = svc;
	INIT_WORK(&waker->relay, compat_svc_relay);
}

/* The queue's lock is a _bh one. */
static inline void compat_svc_wake(struct compat_svc_waker *waker)
{
	if (in_hardirq() || irqs_disabled())
		queue_work(system_highpri_wq, &waker->relay);
	else
		svc_xprt_enqueue(waker->svc);
}

static inline void compat_svc_waker_stop(struct compat_svc_waker *waker)
{
	cancel_work_sync(&waker->relay);
}

#endif

/* For svc_xprt_ops whose xpo_recvfrom sets RQ_SECURE itself. */
#if HAVE_SVC_SECURE_PORT
static inline void compat_svc_secure_port(struct svc_rqst *rqstp)
{
	set_bit(RQ_SECURE, &rqstp->rq_flags);
}

#define COMPAT_SVC_XPRT_OPS .xpo_secure_port = compat_svc_secure_port,
#else
#define COMPAT_SVC_XPRT_OPS
#endif

/*
 * Gives the reply all of the thread's pages, for a call that lives elsewhere.
 * Where calls and replies share rq_pages, each receive must say so.
 */
static inline void compat_svc_reset_reply_pages(struct svc_rqst *rqstp)
{
#if !HAVE_SVC_SEPARATE_REPLY_PAGES
	rqstp->rq_respages = rqstp->rq_pages;
	rqstp->rq_next_page = rqstp->rq_respages;
#endif
}

/*
 * Whether nfsd stores the wrong bytes for a WRITE whose data starts part-way
 * into one of rq_arg's pages. svc_fill_write_vector() ignores page_base.
 */
#define COMPAT_NFSD_NEEDS_ALIGNED_WRITES HAVE_SVC_FILL_WRITE_VECTOR
/* The longest call that such an nfsd takes. */
#define COMPAT_NFSD_FLAT_CALL_SIZE \
	(COMPAT_NFSD_NEEDS_ALIGNED_WRITES ? RPCSVC_MAXPAYLOAD + PAGE_SIZE : 0)

/*
 * Whether nfsd has put this result where the reply does not have it. 6.12 and
 * 7.3 read one page too far on for a READ that starts part-way into a page, as a
 * COMPOUND's second may. We cannot move the data back, because a correct nfsd
 * looks the same after a short read.
 */
static inline bool compat_nfsd_misplaced_read(const struct svc_rqst *rqstp,
					      u32 offset, u32 length)
{
	const struct xdr_buf *reply = &rqstp->rq_res;
	const u32 at = offset - reply->head[0].iov_len;

	return offset > reply->head[0].iov_len && length && at % PAGE_SIZE &&
	       rqstp->rq_next_page >
		       reply->pages + DIV_ROUND_UP(at + length, PAGE_SIZE);
}

#endif /* RDMAXX_COMPAT_SUNRPC_H */
