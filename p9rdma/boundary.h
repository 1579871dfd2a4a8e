/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/*
 * What p9rdma's engine (C++) and adaptor (C) offer each other.
 *
 * The engine runs only in process context, and each of its entries may sleep.
 * It has no thread of its own: the callers that wait take turns to poll.
 */
#ifndef P9RDMA_BOUNDARY_H
#define P9RDMA_BOUNDARY_H

#include <rdmaxx/cm.h>
#include <rdmaxx/latency.h>

#ifdef __cplusplus
extern "C" {
#endif

struct file;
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
	X(locks_reclaimed)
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
	bool caches_writes; /* and writes them back through any open fid */
};

static_assert(sizeof(struct p9rdma_options) == 28);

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

/* One request of the 9P core, for as long as its caller is in the engine. */
struct p9rdma_call {
	const u8 *request;
	u8 *reply;
	u32 request_length;
	u32 reply_capacity;
	u32 reply_length; /* set by the engine; counts the data too */
	u32 data_length; /* from 0, the engine adds the data that has moved */
	bool has_data; /* a read's or write's data is apart from its message */
	bool whole_write; /* go on after a short write, to its end or its error */
	bool dotl; /* the dialect is 9P2000.L */
};

static_assert(sizeof(struct p9rdma_call) <= 2 * sizeof(void *) + 24);

/* How much of a range one owner has locked. */
struct p9rdma_locked {
	u64 shared_bytes;
	u64 exclusive_bytes;
};

/* The locks that this machine has on the bytes from @first to @last of a file. */
struct p9rdma_local_locks {
	u64 first, last;
	struct p9rdma_locked process; /* the caller's */
	struct p9rdma_locked description; /* the one that is asked about */
	bool has_others;
};

static_assert(sizeof(struct p9rdma_local_locks) <= 56);

/* The engine's entries */

/* NULL if there is no memory. */
struct p9_trans_rdma *p9rdma_create(const struct p9rdma_objects *objects,
				    const struct p9rdma_options *options);
/* Returns the msize to propose; or a negative errno, having logged why. */
int p9rdma_connect(struct p9_trans_rdma *session, const char *address);
/*
 * 0, or a negative errno. Afterwards the request changes no file, and the device
 * touches no page that a living process can see.
 */
int p9rdma_request(struct p9_trans_rdma *session, struct p9rdma_call *call);
void p9rdma_on_cm_event(struct p9_trans_rdma *session,
			const struct rdmaxx_cm_event *event);
/* For completions that no caller is there to poll, or a failed queue's @status. */
void p9rdma_on_device_event(struct p9_trans_rdma *session, u32 status);
/* A second after p9rdma_schedule_tick(). @forced: there was an umount -f. */
void p9rdma_on_tick(struct p9_trans_rdma *session, bool forced);
/* When it is scheduled. @call, which has no request, is for its own. */
void p9rdma_reconnect(struct p9_trans_rdma *session, struct p9rdma_call *call);
/* Likewise. It waits for the server. */
void p9rdma_sync(struct p9_trans_rdma *session, struct p9rdma_call *call);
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

/* Any context. Of a name, in the directory whose qid has that path. */
u64 p9rdma_link_hash(u64 directory, const u8 *name, u32 length);

/* The adaptor's services */

/*
 * Between these two, the caller may be the one woken for a completion. It must
 * not block other than in p9rdma_sleep(), or on the lock.
 */
void p9rdma_add_poller(struct p9rdma_call *call);
void p9rdma_remove_poller(struct p9rdma_call *call);
/* Whether the completion queue has signalled since this last said so. */
bool p9rdma_take_signal(struct p9rdma_mount *mount);
/*
 * Drops the lock and sleeps until a wake-up or the queue's signal. Ends too
 * after @timeout_ms or, if that is 0, when the caller is killed.
 */
void p9rdma_sleep(struct p9rdma_call *call, u32 timeout_ms);
/* With the lock held. */
void p9rdma_wake(struct p9rdma_call *call);

enum p9rdma_task_state {
	P9RDMA_TASK_LIVE,
	/* By any signal: it exits of its own accord, or is a kernel thread. */
	P9RDMA_TASK_UNKILLABLE,
	P9RDMA_TASK_KILLED,
};

/* Of the current task. */
enum p9rdma_task_state p9rdma_current_state(void);
u32 p9rdma_task_id(void);

/*
 * With call->has_data, a cursor runs over the caller's buffer. This puts it at
 * call->data_length.
 */
void p9rdma_data_rewind(struct p9rdma_call *call);
/* From the caller's buffer for a write, and to it for a read. */
RDMAXX_MUST_CHECK bool p9rdma_data_copy(struct p9rdma_call *call, void *buffer,
					u32 length);
/*
 * Finds the pages of the next bytes, up to @length of them and @max_pages.
 * They stay put until p9rdma_request() returns. May find fewer bytes, or none.
 */
void p9rdma_data_pages(struct p9rdma_call *call, struct rdmaxx_extent *extent,
		       u32 length, u32 max_pages);

/* Whether a write's data is known not to be in the page cache. */
bool p9rdma_data_is_callers(struct p9rdma_call *call);
/* For a killed task: whether no process that outlives it can see the pages. */
bool p9rdma_pages_die_with_task(struct page *const *pages, u32 count);

/* Keeps the 9P core from reusing a fid that the caller is about to drop. */
void p9rdma_hold_fid(struct p9rdma_mount *mount, u32 fid);
void p9rdma_release_fid(struct p9rdma_mount *mount, u32 fid);

/*
 * Drops each cached name of @fid's file whose p9rdma_link_hash() is not @link.
 * Returns whether it had that name, and no other.
 */
bool p9rdma_keep_only_name(struct p9rdma_mount *mount, u32 fid, u64 link);
bool p9rdma_caller_is_32_bit(void);

/*
 * The description that @fid is open for; NULL if none of the caller's descriptors
 * has it. It takes no reference: any Tlock or Tgetlock of @fid has one.
 */
struct file *p9rdma_find_file(struct p9rdma_mount *mount, u32 fid);
/* Adds to @found. */
void p9rdma_count_locks(struct file *file, struct p9rdma_local_locks *found);
/* Without the lock. Waits. A failure is left for fsync() to report. */
void p9rdma_write_back(struct file *file);
/* Whether the caller's process has any, on the file whose qid has that path. */
bool p9rdma_process_has_locks(struct p9rdma_mount *mount, u64 path);

void p9rdma_schedule_sync(struct p9rdma_mount *mount);
void p9rdma_schedule_tick(struct p9rdma_mount *mount);
void p9rdma_schedule_teardown(struct p9rdma_mount *mount);
void p9rdma_schedule_reconnect(struct p9rdma_mount *mount, u32 delay_ms);
/* Makes the 9P core do so. */
void p9rdma_refuse_requests(struct p9rdma_mount *mount);
/* A parameter. 0 if mounts are not to reconnect. */
u32 p9rdma_reconnect_timeout_ms(void);

/* Why the connection was lost, if the outage @begins; or else the last attempt. */
void p9rdma_note_outage(struct p9rdma_mount *mount, enum rdmaxx_error cause,
			u32 status, bool begins);
void p9rdma_log_outage(struct p9rdma_mount *mount);
void p9rdma_note_resumed(struct p9rdma_mount *mount);
/* Counts it too. @which is an inode number for lock_lost, and else a count of files. */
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
