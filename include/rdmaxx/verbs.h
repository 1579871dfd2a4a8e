/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/*
 * RDMA as an engine sees it. Valid as C and as C++; defined in common/qp.c,
 * dma.c, rw.c, region.c and probe.c. Only a function that says so may sleep.
 */
#ifndef RDMAXX_VERBS_H
#define RDMAXX_VERBS_H

#include <rdmaxx.h>

#ifdef __cplusplus
extern "C" {
#endif

struct ib_mr;
struct ib_send_wr;
struct rdmaxx_endpoint; /* a connection manager ID and its event hooks */
struct rdmaxx_qp; /* a queue pair, its completion queues and its domain */
struct rdmaxx_region; /* pages of ours, as the peer can reach them */
struct rdmaxx_rw; /* one RDMA Read or Write, reusable */

struct rdmaxx_device_limits {
	u32 queue_depth;
	u32 completions;
	u32 send_sges;
	u32 read_sges;
	u32 reads_in_flight;
	u32 region_pages;
	bool read_needs_region; /* iWARP: a Read's sink must be registered */
	bool can_invalidate;
};

static_assert(sizeof(struct rdmaxx_device_limits) == 28);

struct rdmaxx_qp_size {
	u32 send_depth;
	u32 recv_depth;
	u32 send_sges;
};

static_assert(sizeof(struct rdmaxx_qp_size) == 12);

void rdmaxx_query_device(const struct rdmaxx_endpoint *endpoint,
			 struct rdmaxx_device_limits *limits);

/* May sleep. The completion queue starts armed. */
RDMAXX_MUST_CHECK struct rdmaxx_qp *
rdmaxx_qp_create(struct rdmaxx_endpoint *endpoint,
		 const struct rdmaxx_qp_size *size);
/* The same, but the Send Queue has a second one, which starts unarmed. */
RDMAXX_MUST_CHECK struct rdmaxx_qp *
rdmaxx_qp_create_split(struct rdmaxx_endpoint *endpoint,
		       const struct rdmaxx_qp_size *size);
/* May sleep. */
RDMAXX_MUST_CHECK bool rdmaxx_qp_accept(struct rdmaxx_qp *qp,
					u8 reads_in_flight,
					const void *private_data, u8 length);
/* May sleep. 0, or an errno; the outcome comes as a connection event. */
RDMAXX_MUST_CHECK int rdmaxx_qp_connect(struct rdmaxx_qp *qp,
					const void *private_data, u8 length);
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

struct rdmaxx_completion {
	void *cookie;
	const char *failure; /* with RDMAXX_FAILED */
	u32 bytes; /* with RDMAXX_RECEIVED */
	enum rdmaxx_outcome outcome;
	u32 key; /* with @invalidated */
	bool invalidated; /* by the Send that was received */
};

static_assert(sizeof(struct rdmaxx_completion) == 2 * sizeof(void *) + 16);

#define RDMAXX_POLL_BATCH 16

/* One caller at a time. Returns how many of RDMAXX_POLL_BATCH it filled. */
u32 rdmaxx_qp_poll(struct rdmaxx_qp *qp, struct rdmaxx_completion *out);
/* Asks for the next completion's event. False if one may have slipped past. */
RDMAXX_MUST_CHECK bool rdmaxx_qp_arm(struct rdmaxx_qp *qp);
/* The same two, for the second completion queue. */
u32 rdmaxx_qp_poll_sends(struct rdmaxx_qp *qp, struct rdmaxx_completion *out);
RDMAXX_MUST_CHECK bool rdmaxx_qp_arm_sends(struct rdmaxx_qp *qp);

/* A buffer from rdmaxx_alloc() that stays mapped between messages. */
struct rdmaxx_dma {
	u64 address;
	u32 length;
	bool to_device;
};

static_assert(sizeof(struct rdmaxx_dma) == 16);

/* Sets dma->address; after a failure there is nothing to unmap. */
RDMAXX_MUST_CHECK bool rdmaxx_dma_map(struct rdmaxx_qp *qp,
				      struct rdmaxx_dma *dma, void *buffer);
/* Leaves the buffer as the CPU last saw it. */
void rdmaxx_dma_unmap(struct rdmaxx_qp *qp, const struct rdmaxx_dma *dma);
/* Lets the CPU use the first @length bytes. Posting gives them back. */
void rdmaxx_dma_for_cpu(struct rdmaxx_qp *qp, const struct rdmaxx_dma *dma,
			u32 length);

RDMAXX_MUST_CHECK bool rdmaxx_post_recv(struct rdmaxx_qp *qp,
					const struct rdmaxx_dma *dma,
					void *cookie);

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
	const struct rdmaxx_dma *dma;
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
/* For a mapped region that the peer cannot reach. */
void rdmaxx_region_unmap(struct rdmaxx_region *region);
/* The Send Queue slots that opening a region takes. Closing it takes one. */
u32 rdmaxx_registration_slots(const struct rdmaxx_qp *qp);
/* These open a mapped region to the peer, and close it. */
void rdmaxx_chain_register(struct rdmaxx_chain *chain,
			   struct rdmaxx_region *region, void *cookie);
void rdmaxx_chain_invalidate(struct rdmaxx_chain *chain,
			     struct rdmaxx_region *region, void *cookie);

/* May sleep. Whether the connected peer lets us issue RDMA Reads. */
bool rdmaxx_qp_may_read(struct rdmaxx_qp *qp);
/* Posts a Read or a Write of no bytes, which the peer's device answers. */
RDMAXX_MUST_CHECK bool rdmaxx_post_probe(struct rdmaxx_qp *qp, bool read,
					 void *cookie);

#ifdef __cplusplus
}
#endif

#endif /* RDMAXX_VERBS_H */
