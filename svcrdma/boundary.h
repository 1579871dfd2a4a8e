/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/*
 * What svcrdma's engine (C++) and adaptor (C) offer each other.
 *
 * Each connection has a teardown_sem. The adaptor holds it for writing around
 * svcrdma_accept() and svcrdma_shutdown(), and for reading around the functions
 * marked "Locked". All of those may sleep.
 */
#ifndef SVCRDMA_BOUNDARY_H
#define SVCRDMA_BOUNDARY_H

#include <rdmaxx/latency.h>
#include <rdmaxx/verbs.h>
#include <rdmaxx/xdr.h>

#ifdef __cplusplus
extern "C" {
#endif

struct rpc_rqst;
struct svcrdma_server; /* what all connections share */
struct svcrdma_xprt; /* the adaptor's side of a connection */
struct svcxprt_rdma; /* the engine's side */
struct svcrdma_call; /* one Receive, and the RPC that arrives in it */

/* Each is a file in sysfs, so a name here is an interface. */
/* clang-format off */
#define SVCRDMA_COUNTERS(X) \
	X(calls) \
	X(replies) \
	X(calls_refused) \
	X(calls_dropped) \
	X(messages_discarded) \
	X(callbacks) \
	X(callback_replies) \
	X(remote_invalidations) \
	X(received_bytes) \
	X(sent_bytes) \
	X(rdma_read_bytes) \
	X(rdma_write_bytes) \
	X(stalls) \
	X(cap_waits) \
	X(memory_waits) \
	X(interrupts_lost)
#define SVCRDMA_GAUGES(X) \
	X(held_bytes) \
	X(memory_bytes) \
	X(pooled_bytes)
#define SVCRDMA_TOTAL_GAUGES(X) \
	X(shared_receives)
#define SVCRDMA_TOTALS(X) \
	X(connections_accepted) \
	X(connections_closed) \
	X(connections_failed) \
	X(connections_rejected) \
	X(receive_shortages) \
	SVCRDMA_TOTAL_GAUGES(X)

enum svcrdma_counter {
#define SVCRDMA_COUNTER_ID(name) svcrdma_stat_##name,
	SVCRDMA_COUNTERS(SVCRDMA_COUNTER_ID)
	SVCRDMA_GAUGES(SVCRDMA_COUNTER_ID)
	SVCRDMA_TOTALS(SVCRDMA_COUNTER_ID)
#undef SVCRDMA_COUNTER_ID
	SVCRDMA_NR_COUNTERS
};

/* clang-format on */

/* What the client asked for on connecting, and what nfsd and we can take. */
struct svcrdma_request {
	const u8 *private_data;
	u32 max_message;
	u32 credits;
	u32 inline_size;
	u32 now_ms; /* on the clock of svcrdma_tick() */
	u8 callback_credits;
	u8 private_data_len;
	u8 reads_in_flight;
	bool may_share_receives;
	bool needs_aligned_writes; /* see include/compat/sunrpc.h */
};

static_assert(sizeof(struct svcrdma_request) <= sizeof(void *) + 24);

/* What came of it. All are zero if the device could not be set up. */
struct svcrdma_conn_info {
	u32 credits;
	u32 callback_credits;
	u32 call_inline;
	u32 reply_inline;
	bool shares_receives;
};

static_assert(sizeof(struct svcrdma_conn_info) == 20);

/* A thread's reply pages. nfsd frees and replaces the first @used. */
struct svcrdma_pages {
	struct page **pages;
	u32 count;
	u32 used;
};

static_assert(sizeof(struct svcrdma_pages) == sizeof(void *) + 8);

/* A call, as nfsd's rq_arg is to have it. */
struct svcrdma_message {
	u8 *head;
	struct page **pages;
	u32 head_len;
	u32 page_len;
};

static_assert(sizeof(struct svcrdma_message) == 2 * sizeof(void *) + 8);

/* Bytes of a reply that nfsd offers for a Write chunk. */
struct svcrdma_result {
	u32 offset;
	u32 length;
	u32 flavor; /* of the call's security */
	bool misplaced; /* see compat_nfsd_misplaced_read() */
};

static_assert(sizeof(struct svcrdma_result) == 16);

/* The most that one shared receive queue has posted. A power of two, less one. */
#define SVCRDMA_MAX_SHARED_RECEIVES 1023

/* A call's tracepoints. Those that are done give the time since its Receive. */
enum svcrdma_step {
	SVCRDMA_RECEIVE,
	SVCRDMA_READ,
	SVCRDMA_READ_DONE,
	SVCRDMA_WRITE,
	SVCRDMA_SEND,
	SVCRDMA_SEND_DONE,
};

/* From the engine */

/* May sleep, and gives NULL if memory ran out. */
RDMAXX_MUST_CHECK struct svcrdma_server *svcrdma_server_create(void);
/* After the last connection's shutdown. */
void svcrdma_server_destroy(struct svcrdma_server *server);

/* For a request to connect, which @connections includes. */
bool svcrdma_admit(u32 connections);
/* May sleep, and gives NULL if memory ran out. */
RDMAXX_MUST_CHECK struct svcxprt_rdma *
svcrdma_create(struct svcrdma_xprt *xprt, struct svcrdma_server *server);
/* Sets up the device and answers the client, or else calls svcrdma_close(). */
void svcrdma_accept(struct svcxprt_rdma *rdma, struct rdmaxx_endpoint *endpoint,
		    const struct svcrdma_request *request,
		    struct svcrdma_conn_info *params);
/* Lets go of the device. Calls that nfsd is working on stay readable. */
void svcrdma_shutdown(struct svcxprt_rdma *rdma);
/* Any context, after the shutdown. */
void svcrdma_destroy(struct svcxprt_rdma *rdma);
/*
 * Locked, one caller at a time. Gives back what went unused since the last time,
 * or all that is spare if calls wait for max_held_kb. Times transfers out, and
 * makes up for a lost interrupt.
 */
void svcrdma_tick(struct svcxprt_rdma *rdma, u32 now_ms);
/* Locked; never sleeps. Frees spare buffers, and returns how many bytes. */
u64 svcrdma_shrink(struct svcxprt_rdma *rdma);

/* Any context. The queue pair has failed, and has no Receive that would tell. */
void svcrdma_flushed(struct svcxprt_rdma *rdma);
/* Any context. The Send Queue has a completion. */
void svcrdma_signalled(struct svcxprt_rdma *rdma);
/* Any context, after svcrdma_accept(). Adds to @depth. */
void svcrdma_depth(const struct svcxprt_rdma *rdma, struct rdmaxx_depth *depth);

/*
 * Locked, with the transport busy. Returns the next call that needs a thread, or
 * NULL. If it sets @more, call again without waiting for an event.
 */
struct svcrdma_call *svcrdma_next(struct svcxprt_rdma *rdma, bool *more);
/*
 * Locked. Takes @call a step further. If true, @message is an RPC for nfsd and
 * @call is the caller's, until svcrdma_reply() or svcrdma_drop(). Those of the
 * @thread's pages that a READ would make nfsd drop have then been saved.
 */
RDMAXX_MUST_CHECK bool svcrdma_process(struct svcxprt_rdma *rdma,
				       struct svcrdma_call *call,
				       const struct svcrdma_pages *thread,
				       struct svcrdma_message *message);
/* 0, or -EIO if nfsd must fail the operation that has this result. */
int svcrdma_mark_result(struct svcxprt_rdma *rdma, struct svcrdma_call *call,
			const struct svcrdma_result *result);
/*
 * Locked. Takes @call back, and holds the pages of @xdr for as long as they are
 * needed. On an error the client has been told, or the connection closed.
 *
 * If given the pages of the thread that received @call, restores those that
 * were saved, and lowers their count of used ones to what cannot be used again.
 */
int svcrdma_reply(struct svcxprt_rdma *rdma, struct svcrdma_call *call,
		  const struct xdr_buf *xdr, struct svcrdma_pages *thread);
/* Any context. Takes back a call that nfsd will not answer. */
void svcrdma_drop(struct svcxprt_rdma *rdma, struct svcrdma_call *call);
/* Locked. Sends a callback: 0, -EMSGSIZE, -ENOMEM, -ENOTCONN or -EIO. */
int svcrdma_callback(struct svcxprt_rdma *rdma, u32 xid,
		     const struct xdr_buf *xdr);

/**
 * svc_rdma_post_recvs - post a new connection's first Receives
 * @rdma: a connection that has a queue pair and has not been accepted yet
 *
 * There is one Receive for each credit that the connection will grant, and
 * one for each callback that it may send. Where Receives are shared, those that
 * are posted already count, up to max_shared_receives. After a failure, what was
 * posted is released when the last connection that could use it shuts down.
 *
 * Context: May sleep.
 * Return: true on success; false if memory ran out, or a DMA mapping or a post
 * failed.
 */
RDMAXX_MUST_CHECK bool svc_rdma_post_recvs(struct svcxprt_rdma *rdma);

/**
 * svc_rdma_xb_write - build the RDMA Writes that carry an xdr_buf into a chunk
 * @xdr: the bytes to carry: its head, then its pages, then its tail
 * @data: the chunk's ChunkWriter; the bytes follow those of its last use
 *
 * Nothing is copied or posted. Each RDMA Write takes a reference to its pages,
 * unless the caller holds them until the Send completes.
 *
 * Context: May sleep.
 * Return: 0 on success; -E2BIG if the chunk is too small, -ENOMEM if a
 * resource ran out, -EIO if building the work requests failed.
 */
int svc_rdma_xb_write(const struct xdr_buf *xdr, void *data);

/* From the adaptor. Any context, unless it says otherwise. */

/*
 * Starts the teardown. The first caller's @cause, unless it is none, is counted
 * and logged. verbs.h says what a @status is.
 */
void svcrdma_close(struct svcrdma_xprt *xprt, enum rdmaxx_error cause,
		   u32 status);
void svcrdma_log_refusal(struct svcrdma_xprt *xprt, u32 xid,
			 enum rdmaxx_error cause);
/* Arranges a call of svcrdma_next(). */
void svcrdma_wake(struct svcrdma_xprt *xprt);
/*
 * The first makes the transport busy, unless nfsd has or is about to. The caller
 * then stands in for svcrdma_next(), and tells the second if a thread is needed.
 */
RDMAXX_MUST_CHECK bool svcrdma_try_busy(struct svcrdma_xprt *xprt);
void svcrdma_end_busy(struct svcrdma_xprt *xprt, bool more);
/* Arranges one svcrdma_tick(), in a while. */
void svcrdma_tick_later(struct svcrdma_xprt *xprt);
/* Brings forward every connection's tick that has been arranged. */
void svcrdma_tick_all(void);
/* Only a gauge takes a negative @amount. Without @xprt, only in the total. */
void svcrdma_count(struct svcrdma_xprt *xprt, enum svcrdma_counter counter,
		   long amount);
void svcrdma_time(struct svcrdma_xprt *xprt, enum rdmaxx_stage stage, u64 us);
/* Whether the tracepoint of any step is on. */
bool svcrdma_is_tracing(void);
void svcrdma_trace(struct svcrdma_xprt *xprt, enum svcrdma_step step, u32 xid,
		   u64 value);

#define SVCRDMA_MEMORY_WAIT_MS 10
/* Sleeps for that long. False if the connection is closing. */
RDMAXX_MUST_CHECK bool svcrdma_wait_for_memory(struct svcrdma_xprt *xprt);

/*
 * May sleep. Physically adjacent memory for a call of @length bytes, where nfsd
 * needs aligned writes. NULL only while every such buffer is in use.
 */
RDMAXX_MUST_CHECK u8 *svcrdma_flat_get(u32 length);
void svcrdma_flat_put(u8 *buffer);

/* Parameters that apply as soon as they change. */
u32 svcrdma_max_connections(void);
u32 svcrdma_max_shared_receives(void);
u64 svcrdma_max_held_bytes(void);
u32 svcrdma_stall_timeout_ms(void);

/*
 * Process context. Copies a reply to the callback that waits for it, if any,
 * and returns that callback, to be passed to svcrdma_callback_complete().
 */
RDMAXX_MUST_CHECK struct rpc_rqst *
svcrdma_callback_fill(struct svcrdma_xprt *xprt, u32 xid, const u8 *reply,
		      u32 length);
void svcrdma_callback_complete(struct rpc_rqst *rqst, u32 length, u32 credits);

#ifdef __cplusplus
}
#endif

#endif /* SVCRDMA_BOUNDARY_H */
