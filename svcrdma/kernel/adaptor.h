/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/* What the adaptor's files share. The engine never sees this. */
#ifndef SVCRDMA_ADAPTOR_H
#define SVCRDMA_ADAPTOR_H

#include <linux/completion.h>
#include <linux/module.h>
#include <linux/rwsem.h>
#include <linux/sunrpc/svc_xprt.h>
#include <linux/sunrpc/xprt.h>
#include <linux/workqueue.h>

#include <common/kernel/counters.h>
#include <common/kernel/error.h>
#include <common/kernel/qp.h>
#include <compat/sunrpc.h>
#include <svcrdma/boundary.h>

/*
 * nfsd finds the callback transport by this number. It must not be
 * XPRT_TRANSPORT_RDMA, or rpcrdma would take our connections for its own.
 */
#define SVCRDMA_IDENT 0x72786d

struct svcrdma_xprt {
	struct svc_xprt svc;
	struct svcxprt_rdma *engine;
	struct rdmaxx_endpoint endpoint;
	struct rw_semaphore teardown_sem; /* see boundary.h */
	struct svc_xprt *listener; /* until it has been accepted */
	struct svcrdma_request request; /* likewise */
	struct work_struct accept;
	struct list_head pending; /* on its listener, until nfsd takes it */
	struct list_head registered;
	struct compat_svc_waker waker;
	struct rdmaxx_stats stats;
	struct svcrdma_conn_info params;
	char device[IB_DEVICE_NAME_MAX];
	atomic_t closing;
	atomic_t steps_to_teardown; /* the accept, and the close */
	enum rdmaxx_error cause;
	u32 status;
	struct work_struct teardown;
	struct completion released; /* the device has been let go */
	struct delayed_work tick;
};

static inline struct svcrdma_xprt *to_svcrdma(struct svc_xprt *svc)
{
	return container_of(svc, struct svcrdma_xprt, svc);
}

/* Frees a transport that the RPC server never took a module reference for. */
static inline void svcrdma_put_unadopted(struct svc_xprt *svc)
{
	__module_get(THIS_MODULE);
	svc_xprt_put(svc);
}

/* module.c */
extern struct svc_xprt_class svcrdma_class;
extern struct workqueue_struct *svcrdma_wq, *svcrdma_accept_wq;

/* params.c */
void svcrdma_params_init(void);
void svcrdma_fill_request(struct svcrdma_request *request);

/* counters.c. Without @xprt, an error counts only in the total. */
void svcrdma_count_error(struct svcrdma_xprt *xprt, enum rdmaxx_error cause);
u64 svcrdma_total(enum svcrdma_counter counter);

/* registry.c */
extern struct svcrdma_server *svcrdma_server;
int svcrdma_registry_init(void);
void svcrdma_registry_exit(void);
void svcrdma_register(struct svcrdma_xprt *xprt);
void svcrdma_unregister(struct svcrdma_xprt *xprt);
void svcrdma_close_siblings(const struct svc_xprt *listener);

/* flat.c */
void svcrdma_flat_reserve(void);
unsigned long svcrdma_flat_spare_pages(void);
unsigned long svcrdma_flat_free(unsigned long leave);

/* listener.c */
extern const struct svc_xprt_ops svcrdma_listener_ops;
extern atomic_t svcrdma_nr_open;

/* xprt.c */
struct svcrdma_xprt *svcrdma_xprt_open(struct svc_xprt *listener,
				       struct rdma_cm_id *id,
				       const struct rdma_conn_param *param);
void svcrdma_xprt_accept(struct svcrdma_xprt *xprt);
void svcrdma_xprt_discard(struct svcrdma_xprt *xprt);

/* rpc.c */
int svcrdma_recvfrom(struct svc_rqst *rqstp);
int svcrdma_sendto(struct svc_rqst *rqstp);
int svcrdma_result_payload(struct svc_rqst *rqstp, unsigned int offset,
			   unsigned int length);
void svcrdma_release_ctxt(struct svc_xprt *svc, void *call);

/* backchannel.c */
extern struct xprt_class svcrdma_backchannel_class;

#endif /* SVCRDMA_ADAPTOR_H */
