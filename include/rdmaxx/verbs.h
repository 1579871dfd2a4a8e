/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/*
 * RDMA as an engine sees it. Valid as C and as C++; defined in common/kernel/qp.c,
 * rq.c, dma.c, rw.c, region.c and probe.c. Only a function that says so may sleep.
 */
#ifndef RDMAXX_VERBS_H
#define RDMAXX_VERBS_H

#include <rdmaxx/arming.h>

#ifdef __cplusplus
extern "C" {
#endif

struct ib_device;
struct ib_mr;
struct ib_pd;
struct ib_send_wr;
struct rdmaxx_endpoint; /* a connection manager ID and its event hooks */
struct rdmaxx_qp; /* a queue pair and its completion queue */
struct rdmaxx_region; /* pages of ours, as the peer can reach them */
struct rdmaxx_rq; /* a completion queue for Receives, and perhaps an SRQ */
struct rdmaxx_rw; /* one RDMA Read or Write, reusable */

/* Those that an engine treats apart. See Documentation/design/overview.md. */
enum rdmaxx_driver {
	RDMAXX_DRIVER_OTHER,
	RDMAXX_DRIVER_RXE,
	RDMAXX_DRIVER_HNS,
	RDMAXX_DRIVER_CXGB4,
	RDMAXX_DRIVER_ERDMA,
	RDMAXX_DRIVER_MLX5,
	RDMAXX_DRIVER_MLX4,
	RDMAXX_DRIVER_HFI1,
	RDMAXX_DRIVER_OCRDMA,
};

struct rdmaxx_device_limits {
	u32 queue_depth;
	u32 completions;
	u32 srq_depth; /* 0 if it has no shared receive queues */
	u32 send_sges;
	u32 read_sges;
	u32 fast_read_sges; /* a Read with more is slow; 0 if none is */
	u32 reads_in_flight; /* that we issue */
	u32 peer_reads; /* in flight, that we answer */
	u32 region_pages; /* of our size; 0 if it has no size that fits them */
	u32 vectors; /* of completion interrupts */
	u32 local_cpus; /* on its NUMA node; 0 if that is not known */
	int node; /* negative if it is not known */
	enum rdmaxx_driver driver;
	bool read_needs_region; /* iWARP: a Read's sink must be registered */
	bool can_invalidate;
	bool mapping_merges; /* an IOMMU joins scattered pages */
	bool mapping_bounces; /* part of a page may lose its offset in it */
};

static_assert(sizeof(struct rdmaxx_device_limits) == 56);

struct rdmaxx_qp_size {
	u32 send_depth;
	u32 recv_depth;
	u32 send_sges;
};

static_assert(sizeof(struct rdmaxx_qp_size) == 12);

/* The fields of struct rdma_conn_param that an engine chooses. */
struct rdmaxx_conn_param {
	const void *private_data;
	u8 private_data_len;
	u8 responder_resources;
	u8 initiator_depth;
	u8 retry_count;
	u8 rnr_retry_count; /* in an accept, how often the peer retries */
};

static_assert(sizeof(struct rdmaxx_conn_param) <= sizeof(void *) + 8);

struct ib_device *rdmaxx_device_of(const struct rdmaxx_endpoint *endpoint);
void rdmaxx_query_device(const struct rdmaxx_endpoint *endpoint,
			 struct rdmaxx_device_limits *limits);

/* Both may sleep. Destroy it while an ID still keeps the device from removal. */
RDMAXX_MUST_CHECK struct ib_pd *rdmaxx_pd_create(struct ib_device *device);
void rdmaxx_pd_destroy(struct ib_pd *pd);

/*
 * May sleep. With @rq, the Receives complete there. Otherwise they complete in the
 * queue pair's own completion queue, which then starts armed.
 */
RDMAXX_MUST_CHECK struct rdmaxx_qp *
rdmaxx_qp_create(struct rdmaxx_endpoint *endpoint, struct ib_pd *pd,
		 const struct rdmaxx_qp_size *size, u32 vector,
		 struct rdmaxx_rq *rq);
/*
 * May sleep; not from an event handler. A peer that is allowed RNR retries makes
 * them in under 1 ms.
 */
RDMAXX_MUST_CHECK bool rdmaxx_qp_accept(struct rdmaxx_qp *qp,
					const struct rdmaxx_conn_param *param);
/* May sleep. 0, or an errno; the outcome comes as a connection event. */
RDMAXX_MUST_CHECK int rdmaxx_qp_connect(struct rdmaxx_qp *qp,
					const struct rdmaxx_conn_param *param);
/*
 * May sleep. Fails a queue pair that was connected. On iWARP this must come
 * before it is stopped, or the card waits for the peer to close its side.
 */
void rdmaxx_qp_abort(struct rdmaxx_qp *qp);
/* May sleep. Whether a failed queue pair is done with its shared Receives. */
RDMAXX_MUST_CHECK bool rdmaxx_qp_await_last_wqe(struct rdmaxx_qp *qp,
						u32 timeout_ms);
/* May sleep. Disconnects; afterwards the device touches none of our memory. */
void rdmaxx_qp_stop(struct rdmaxx_qp *qp);
/* May sleep. Stops first, if need be. Every mapping and rw must be gone. */
void rdmaxx_qp_destroy(struct rdmaxx_qp *qp);

enum rdmaxx_outcome {
	RDMAXX_RECEIVED,
	RDMAXX_SENT, /* any Send Queue entry */
	RDMAXX_FLUSHED, /* the connection had already ended */
	RDMAXX_FAILED,
};

/*
 * A status is the code that the device or the connection manager gave for a
 * failure, or 0. An engine only passes it on, and the adaptor logs its words.
 * This one is our own, for RDMAXX_INTERRUPTS_STOPPED.
 */
#define RDMAXX_STATUS_NO_INTERRUPTS 0xffff

struct rdmaxx_completion {
	void *cookie;
	u32 status; /* with RDMAXX_FAILED */
	u32 bytes; /* with RDMAXX_RECEIVED */
	enum rdmaxx_outcome outcome;
	u32 key; /* with @invalidated */
	bool invalidated; /* by the Send that was received */
};

static_assert(sizeof(struct rdmaxx_completion) <= sizeof(void *) + 24);

#define RDMAXX_POLL_BATCH 16

/* One caller at a time. Returns how many of RDMAXX_POLL_BATCH it filled. */
u32 rdmaxx_qp_poll(struct rdmaxx_qp *qp, struct rdmaxx_completion *out);
/*
 * Asks for the next completion's event. If false, none may come: poll, and ask
 * again. It costs no doorbell while an earlier request still stands.
 */
RDMAXX_MUST_CHECK bool rdmaxx_qp_arm(struct rdmaxx_qp *qp);
/* For whoever polls and arms, now and then. Logs a loss. See arming.h. */
RDMAXX_MUST_CHECK enum rdmaxx_interrupt
rdmaxx_qp_check_interrupt(struct rdmaxx_qp *qp, u32 now_ms);

/* As rdmaxx_alloc(), but cleared, and on the device's NUMA node. */
RDMAXX_MUST_CHECK void *rdmaxx_dma_alloc(struct ib_pd *pd, u32 size);

/* A buffer from there, which stays mapped between messages. */
struct rdmaxx_dma {
	u64 address;
	u32 length;
	bool to_device;
};

static_assert(sizeof(struct rdmaxx_dma) == 16);

/* Sets dma->address; after a failure there is nothing to unmap. */
RDMAXX_MUST_CHECK bool rdmaxx_dma_map(struct ib_pd *pd, struct rdmaxx_dma *dma,
				      void *buffer);
/* Leaves the buffer as the CPU last saw it. */
void rdmaxx_dma_unmap(struct ib_pd *pd, const struct rdmaxx_dma *dma);
/* Lets the CPU use the first @length bytes. Posting gives them back. */
void rdmaxx_dma_for_cpu(struct ib_pd *pd, const struct rdmaxx_dma *dma,
			u32 length);

RDMAXX_MUST_CHECK bool rdmaxx_post_recv(struct rdmaxx_qp *qp,
					const struct rdmaxx_dma *dma,
					void *cookie);

struct rdmaxx_received {
	void *cookie;
	void *owner; /* of the queue pair; null if that is not attached */
	u32 status; /* with RDMAXX_FAILED */
	u32 bytes; /* with RDMAXX_RECEIVED */
	enum rdmaxx_outcome outcome;
};

static_assert(sizeof(struct rdmaxx_received) <= 2 * sizeof(void *) + 16);

struct rdmaxx_rq_attr {
	/*
	 * The poller: one call at a time, with soft interrupts off. A @count under
	 * RDMAXX_POLL_BATCH, which may be 0, means that there are no more.
	 */
	void (*received)(void *context, const struct rdmaxx_received *batch,
			 u32 count);
	/* For rdmaxx_rq_work_after(). One call at a time, which may sleep. */
	void (*work)(void *context);
	/* Only to count it. The queue has found that out, and has recovered. */
	void (*interrupt_lost)(void *context);
	void *context;
	u32 depth;
	u32 vector;
	bool shared; /* Receives are posted to it, and not to its queue pair */
};

static_assert(sizeof(struct rdmaxx_rq_attr) <= 4 * sizeof(void *) + 16);

/* Both may sleep. Destroy it after its queue pairs. */
RDMAXX_MUST_CHECK struct rdmaxx_rq *
rdmaxx_rq_create(struct ib_pd *pd, const struct rdmaxx_rq_attr *attr);
void rdmaxx_rq_destroy(struct rdmaxx_rq *rq);
/* If it does fail, so does each queue pair that is attached. */
bool rdmaxx_rq_has_failed(const struct rdmaxx_rq *rq);
/*
 * Both may sleep, and first give the poller all that has completed. Detach before
 * the queue pair is stopped. A queue that is not shared is then polled no more.
 */
void rdmaxx_rq_attach(struct rdmaxx_rq *rq, struct rdmaxx_qp *qp, void *owner);
void rdmaxx_rq_detach(struct rdmaxx_rq *rq, struct rdmaxx_qp *qp);

struct rdmaxx_receive {
	const struct rdmaxx_dma *dma;
	void *cookie;
};

/* One caller at a time, with 1 to RDMAXX_POLL_BATCH. Returns how many it took. */
RDMAXX_MUST_CHECK u32 rdmaxx_rq_post(struct rdmaxx_rq *rq,
				     const struct rdmaxx_receive *receives,
				     u32 count);
/* Has the poller called, even if nothing has completed. */
void rdmaxx_rq_poll_soon(struct rdmaxx_rq *rq);
/* Work that has been arranged already is changed only by a delay of 0. */
void rdmaxx_rq_work_after(struct rdmaxx_rq *rq, u32 delay_ms);

/* Bytes that run without a gap through some pages. */
struct rdmaxx_extent {
	struct page **pages;
	u32 offset; /* into the first */
	u32 length;
};

static_assert(sizeof(struct rdmaxx_extent) == sizeof(void *) + 8);

#define RDMAXX_RW_FRAGMENTS 32
/* The memory that one takes, for accounting. */
#define RDMAXX_RW_SIZE 2048

struct rdmaxx_remote {
	u64 address;
	u32 key;
	bool read;
};

static_assert(sizeof(struct rdmaxx_remote) == 16);

/* Creating may sleep. Destroying resets first. */
RDMAXX_MUST_CHECK struct rdmaxx_rw *rdmaxx_rw_create(struct rdmaxx_qp *qp);
void rdmaxx_rw_destroy(struct rdmaxx_rw *rw);
/*
 * Appends @extent, or as much as leaves @rw with @most fragments, and returns
 * how many bytes that was. With @hold, a fragment is a page, which is held
 * until the reset. Otherwise it is a run, and the caller keeps the pages.
 */
RDMAXX_MUST_CHECK u32 rdmaxx_rw_add(struct rdmaxx_rw *rw,
				    const struct rdmaxx_extent *extent,
				    u32 most, bool hold);
/* Maps what was added, which must be at least one byte, and aims it. */
RDMAXX_MUST_CHECK bool rdmaxx_rw_map(struct rdmaxx_rw *rw,
				     const struct rdmaxx_remote *remote);
/* Both may sleep. A memory region for one Read at a time. */
RDMAXX_MUST_CHECK struct ib_mr *rdmaxx_mr_create(struct rdmaxx_qp *qp,
						 u32 pages);
void rdmaxx_mr_destroy(struct ib_mr *mr);
/*
 * Makes a mapped Read go through a region, which takes a second Send Queue
 * slot. The Read itself invalidates the region.
 */
RDMAXX_MUST_CHECK bool rdmaxx_rw_register(struct rdmaxx_rw *rw,
					  struct ib_mr *mr);
/* Unmaps, and lets go of the pages that it holds. */
void rdmaxx_rw_reset(struct rdmaxx_rw *rw);

/* Work requests for one doorbell. Starts zeroed. */
struct rdmaxx_chain {
	struct ib_send_wr *first;
	struct ib_send_wr *last;
};

struct rdmaxx_send {
	const struct rdmaxx_dma *dma; /* null for a Send of no bytes */
	void *cookie;
	u32 length;
	u32 key; /* with @invalidate */
	bool invalidate;
};

static_assert(sizeof(struct rdmaxx_send) == 3 * sizeof(void *) + 8);

/* Here and in a Send, only an entry with a cookie reports its success. */
void rdmaxx_chain_add(struct rdmaxx_chain *chain, struct rdmaxx_rw *rw,
		      void *cookie);
/*
 * Posts @chain and then @send, if given, and empties @chain. After a failure
 * any part may have been posted.
 */
RDMAXX_MUST_CHECK bool rdmaxx_post_chain(struct rdmaxx_qp *qp,
					 struct rdmaxx_chain *chain,
					 const struct rdmaxx_send *send);

/* Both may sleep. Destroy a region only when it is unmapped. */
RDMAXX_MUST_CHECK struct rdmaxx_region *
rdmaxx_region_create(struct rdmaxx_qp *qp, u32 pages);
void rdmaxx_region_destroy(struct rdmaxx_region *region);
/* The key that the region was created with. Its low byte is ours to choose. */
u32 rdmaxx_region_key(const struct rdmaxx_region *region);
/*
 * Maps @extent for the peer to read, or else to write, at @remote, whose
 * address must agree with @extent's offset within a page. Takes no reference to
 * the pages. After a failure there is nothing to unmap.
 */
RDMAXX_MUST_CHECK bool rdmaxx_region_map(struct rdmaxx_region *region,
					 const struct rdmaxx_extent *extent,
					 const struct rdmaxx_remote *remote);
/*
 * May sleep. Closes a region to the peer for good, without a work request. It
 * can then only be unmapped and destroyed.
 */
RDMAXX_MUST_CHECK bool rdmaxx_region_revoke(struct rdmaxx_region *region);
/* For a mapped region that the peer cannot reach. */
void rdmaxx_region_unmap(struct rdmaxx_region *region);
/* Invalidates the key that the region had last, after all earlier work is done. */
void rdmaxx_chain_fence(struct rdmaxx_chain *chain,
			struct rdmaxx_region *region);
/* These open a mapped region to the peer, and close it. */
void rdmaxx_chain_register(struct rdmaxx_chain *chain,
			   struct rdmaxx_region *region, void *cookie);
void rdmaxx_chain_invalidate(struct rdmaxx_chain *chain,
			     struct rdmaxx_region *region, void *cookie);

/* Posts a Read or a Write of no bytes, which the peer's device answers. */
RDMAXX_MUST_CHECK bool rdmaxx_post_probe(struct rdmaxx_qp *qp, bool read,
					 void *cookie);

#ifdef __cplusplus
}
#endif

#endif /* RDMAXX_VERBS_H */
