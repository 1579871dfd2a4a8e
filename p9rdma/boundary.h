/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/*
 * What p9rdma's engine (C++) and adaptor (C) offer each other.
 *
 * The engine runs only in process context, and each of its entries may sleep.
 * It has no thread of its own: the callers that wait take turns to poll.
 * What is for the file system alone is in fs/boundary.h, and what is for the
 * kernel's 9P client in v9fs/boundary.h.
 */
#ifndef P9RDMA_BOUNDARY_H
#define P9RDMA_BOUNDARY_H

#include <rdmaxx/cm.h>
#include <rdmaxx/latency.h>

#ifdef __cplusplus
extern "C" {
#endif

struct p9rdma_caller; /* a task, while it is in the engine */
struct p9rdma_data; /* the memory of a read or a write, with a cursor */
struct p9rdma_mount; /* the adaptor's side of a mount */
struct p9_trans_rdma; /* the engine's side; see session/session.hpp */

/* 1 MiB of data, and the 24 bytes that the 9P core keeps for a header. */
#define P9RDMA_MAX_DATA (1 << 20)
#define P9RDMA_MAX_MSIZE (P9RDMA_MAX_DATA + 24)
/* The most requests in flight, whatever the options and the server say. */
#define P9RDMA_MAX_REQUESTS 128

/* Each is a file in sysfs, so a name here is an interface. */
/* clang-format off */
#define P9RDMA_COUNTERS(X) \
	X(requests) \
	X(requests_placed) \
	X(requests_abandoned) \
	X(flushes) \
	X(probes) \
	X(interrupts_lost) \
	X(stalls) \
	X(sent_bytes) \
	X(received_bytes) \
	X(rdma_read_bytes) \
	X(rdma_write_bytes) \
	X(zero_copy_bytes) \
	X(reconnects) \
	X(fids_restored) \
	X(locks_reclaimed) \
	X(cache_hits) \
	X(writes_gathered) \
	X(recalls)
#define P9RDMA_GAUGES(X) \
	X(connected) \
	X(reconnecting) \
	X(requests_in_flight) \
	X(memory_bytes)
#define P9RDMA_TOTALS(X) \
	X(mounts) \
	X(mounts_extended) \
	X(mounts_failed) \
	X(connections_lost)

enum p9rdma_counter {
#define P9RDMA_COUNTER_ID(name) p9rdma_stat_##name,
	P9RDMA_COUNTERS(P9RDMA_COUNTER_ID)
	P9RDMA_GAUGES(P9RDMA_COUNTER_ID)
	P9RDMA_TOTALS(P9RDMA_COUNTER_ID)
#undef P9RDMA_COUNTER_ID
	P9RDMA_NR_COUNTERS
};

/* clang-format on */

/* The mount's options as the user gave them, and the module's parameters. */
struct p9rdma_options {
	u32 sq_depth;
	u32 rq_depth;
	u32 timeout_ms;
	u32 msize;
	u32 legacy_msize;
	u32 legacy_requests;
	u16 port;
	bool privport;
	bool needs_handles; /* even if it is never to reconnect */
	bool offers_folding; /* if it offers to resume */
};

static_assert(sizeof(struct p9rdma_options) == 32);

/* The kernel objects in a p9_trans_rdma. The adaptor keeps them alive. */
struct p9rdma_objects {
	struct p9rdma_mount *mount;
	struct rdmaxx_cm *cm;
	struct mutex *req_lock;
};

static_assert(sizeof(struct p9rdma_objects) == 3 * sizeof(void *));

/* What was agreed with the server, for sysfs and the log. */
struct p9rdma_conn_info {
	u32 msize;
	u32 inline_size;
	u32 credits;
	u32 window;
	bool extended;
	bool resumes;
	bool msize_lowered; /* to legacy_msize */
	bool reads_denied; /* on iWARP, so that no probe can time the link out */
};

static_assert(sizeof(struct p9rdma_conn_info) == 20);

/* The engine's entries */

/* NULL if there is no memory. */
struct p9_trans_rdma *p9rdma_create(const struct p9rdma_objects *objects,
				    const struct p9rdma_options *options);
/* Returns the msize to propose; or a negative errno, having logged why. */
int p9rdma_connect(struct p9_trans_rdma *session, const char *address);
void p9rdma_on_cm_event(struct p9_trans_rdma *session,
			const struct rdmaxx_cm_event *event);
/* For completions that no caller is there to poll, or a failed queue's @status. */
void p9rdma_on_device_event(struct p9_trans_rdma *session, u32 status);
/* A second after p9rdma_schedule_tick(). @forced: there was an umount -f. */
void p9rdma_on_tick(struct p9_trans_rdma *session, bool forced);
/* Both when they are scheduled. */
void p9rdma_on_pause_over(struct p9_trans_rdma *session);
void p9rdma_reconnect(struct p9_trans_rdma *session,
		      struct p9rdma_caller *caller);
/*
 * Once there are no callers. May call p9rdma_schedule_teardown(). False if it was
 * trying to connect, which can take long to end.
 */
bool p9rdma_unmount(struct p9_trans_rdma *session);
/*
 * Gives the device back everything, and ends all events. Call it when it is
 * scheduled, and again after p9rdma_unmount() and any p9rdma_reconnect(), but
 * never twice at once.
 */
void p9rdma_tear_down(struct p9_trans_rdma *session);
void p9rdma_destroy(struct p9_trans_rdma *session);
/* Adds to @depth. */
void p9rdma_depth(struct p9_trans_rdma *session, struct rdmaxx_depth *depth);

/* The adaptor's services */

/*
 * Between these two, the caller may be the one woken for a completion. It must
 * not block other than in p9rdma_sleep(), or on the lock.
 */
void p9rdma_add_poller(struct p9rdma_caller *caller);
void p9rdma_remove_poller(struct p9rdma_caller *caller);
/* Whether the completion queue has signalled since this last said so. */
bool p9rdma_take_signal(struct p9rdma_mount *mount);
/*
 * Drops the lock and sleeps until a wake-up or the queue's signal. Ends too
 * after @timeout_ms or, if that is 0, when the caller is killed.
 */
void p9rdma_sleep(struct p9rdma_caller *caller, u32 timeout_ms);
/* With the lock held. */
void p9rdma_wake(struct p9rdma_caller *caller);

enum p9rdma_task_state {
	P9RDMA_TASK_LIVE,
	/* By any signal: it exits of its own accord, or is a kernel thread. */
	P9RDMA_TASK_UNKILLABLE,
	P9RDMA_TASK_KILLED,
};

/* Of the current task. */
enum p9rdma_task_state p9rdma_current_state(void);
u32 p9rdma_task_id(void);

/* Puts the cursor @offset bytes from the start. */
void p9rdma_data_seek(struct p9rdma_data *data, u32 offset);
/* From the caller's buffer for a write, and to it for a read. */
RDMAXX_MUST_CHECK bool p9rdma_data_copy(struct p9rdma_data *data, void *buffer,
					u32 length);
/*
 * Finds the pages of the next bytes, up to @length of them and @max_pages.
 * They stay put until their request is done. May find fewer bytes, or none.
 */
void p9rdma_data_pages(struct p9rdma_data *data, struct rdmaxx_extent *extent,
		       u32 length, u32 max_pages);

/* Whether a write's data is known not to be in the page cache. */
bool p9rdma_data_is_callers(struct p9rdma_data *data);
/* For a killed task: whether no process that outlives it can see the pages. */
bool p9rdma_pages_die_with_task(struct page *const *pages, u32 count);

/* One that is scheduled already stays as it is. */
void p9rdma_schedule_pause_over(struct p9rdma_mount *mount, u32 delay_ms);
void p9rdma_schedule_tick(struct p9rdma_mount *mount);
void p9rdma_schedule_teardown(struct p9rdma_mount *mount);
void p9rdma_schedule_reconnect(struct p9rdma_mount *mount, u32 delay_ms);
/* Makes the file system do so. */
void p9rdma_refuse_requests(struct p9rdma_mount *mount);
/* A parameter. 0 if mounts are not to reconnect. */
u32 p9rdma_reconnect_timeout_ms(void);

/* Why the connection was lost, if the outage @begins; or else the last attempt. */
void p9rdma_note_outage(struct p9rdma_mount *mount, enum rdmaxx_error cause,
			u32 status, bool begins);
void p9rdma_log_outage(struct p9rdma_mount *mount);
void p9rdma_note_resumed(struct p9rdma_mount *mount);
/* Counts it too. @which is a count of files for data_lost, and else an inode number. */
void p9rdma_log_loss(struct p9rdma_mount *mount, enum rdmaxx_error cause,
		     u64 which);
/* Of a mount that @was_up and has ended, or else of the attempt to make one. */
void p9rdma_log_failure(struct p9rdma_mount *mount, enum rdmaxx_error cause,
			u32 status, bool was_up);
/* From the event that establishes the connection. */
void p9rdma_note_connected(struct p9rdma_mount *mount,
			   const struct p9rdma_conn_info *info);
/* Only a gauge takes a negative @amount. */
void p9rdma_count(struct p9rdma_mount *mount, enum p9rdma_counter counter,
		  s64 amount);
void p9rdma_time(struct p9rdma_mount *mount, enum rdmaxx_stage stage, u64 us);
void p9rdma_count_error(struct p9rdma_mount *mount, enum rdmaxx_error cause);

#ifdef __cplusplus
}
#endif

#endif /* P9RDMA_BOUNDARY_H */
