/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/*
 * The engine and the adaptor of a mount that is a transport for the kernel's 9P
 * client: what they offer each other, besides ../boundary.h.
 */
#ifndef P9RDMA_V9FS_BOUNDARY_H
#define P9RDMA_V9FS_BOUNDARY_H

#include <p9rdma/boundary.h>

#ifdef __cplusplus
extern "C" {
#endif

struct file;
struct p9rdma_v9fs; /* the engine's side; see engine/client.hpp */

/* One request of the 9P core, for as long as its caller is in the engine. */
struct p9rdma_call {
	struct p9rdma_caller *caller;
	struct p9rdma_data *data; /* if that is apart from the messages */
	u8 *request; /* the engine may change it */
	u8 *reply;
	u32 request_length;
	u32 reply_capacity;
	u32 reply_length; /* set by the engine; counts the data too */
	u32 data_length; /* from 0, the engine adds the data that has moved */
	bool whole_write; /* go on after a short write, to its end or its error */
	bool dotl; /* the dialect is 9P2000.L */
	bool has_acls; /* the client asks for those of each file that it finds */
};

static_assert(sizeof(struct p9rdma_call) <= 4 * sizeof(void *) + 24);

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

/*
 * NULL if there is no memory. @caches_writes: the mount does, and writes them back
 * through any open fid.
 */
struct p9rdma_v9fs *p9rdma_v9fs_create(struct p9_trans_rdma *session,
				       bool caches_writes);
/* After the session's last p9rdma_tear_down(). */
void p9rdma_v9fs_destroy(struct p9rdma_v9fs *client);
/*
 * 0, or a negative errno. Afterwards the request changes no file, and the device
 * touches no page that a living process can see.
 */
int p9rdma_request(struct p9rdma_v9fs *client, struct p9rdma_call *call);

/* Once connected. Whether a write clears set-ID bits and capabilities by itself. */
bool p9rdma_server_removes_privs(const struct p9rdma_v9fs *client);

/* Any context. Of a name, in the directory whose qid has that path. */
u64 p9rdma_link_hash(u64 directory, const u8 *name, u32 length);

/* The adaptor's services */

/*
 * Keeps the 9P core from reusing a fid that the caller is about to drop. None of
 * these four is for a mount that has ended.
 */
void p9rdma_hold_fid(struct p9rdma_mount *mount, u32 fid);
void p9rdma_release_fid(struct p9rdma_mount *mount, u32 fid);
/* Holds a number that is free. It is ~0 if there is no memory. */
u32 p9rdma_reserve_fid(struct p9rdma_mount *mount);
/* Gives the new @fid of the caller's Twalk the number that is @held instead. */
void p9rdma_renumber_fid(struct p9rdma_mount *mount, u32 fid, u32 held);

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

#ifdef __cplusplus
}
#endif

#endif /* P9RDMA_V9FS_BOUNDARY_H */
