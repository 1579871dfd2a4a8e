/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/*
 * The engine and the adaptor of the file system "p9rdma": what they offer each
 * other, besides ../boundary.h.
 *
 * An entry that returns an int gives a negative errno if it fails. What it says
 * of a file is possible, whatever the server sent.
 */
#ifndef P9RDMA_FS_BOUNDARY_H
#define P9RDMA_FS_BOUNDARY_H

#include <p9rdma/boundary.h>

#ifdef __cplusplus
extern "C" {
#endif

struct p9rdma_fs; /* the engine's side; see engine/file_system.hpp */
struct p9rdma_file; /* one that is open on the server */

#define P9RDMA_MAX_HANDLE 112
#define P9RDMA_MAX_NAME 255
#define P9RDMA_MAX_TARGET 4095
#define P9RDMA_MAX_XATTR 65536

struct p9rdma_text {
	const u8 *bytes;
	u32 length;
};

/* Two are of one file if their bytes are the same. */
struct p9rdma_handle {
	u8 length;
	u8 bytes[P9RDMA_MAX_HANDLE];
};

struct p9rdma_timestamp {
	s64 seconds;
	u32 nanoseconds;
};

/* What comes with a delegation. A user is the one who asked. */
enum {
	P9RDMA_DELEGATED = 1 << 2,
	P9RDMA_NO_XATTRS = 1 << 3,
	P9RDMA_USER_READS = 1 << 4,
	P9RDMA_USER_EXECUTES = 1 << 5,
	P9RDMA_ALL_READ = 1 << 6,
	P9RDMA_ALL_EXECUTE = 1 << 7,
};

struct p9rdma_status {
	u64 inode;
	u64 version; /* of its data; 0 matches none */
	u64 size, blocks;
	struct p9rdma_timestamp atime, mtime, ctime, btime;
	u32 mode, uid, gid, links, major, minor;
	bool has_btime;
	u8 delegation;
};

struct p9rdma_entry {
	struct p9rdma_status status;
	struct p9rdma_handle handle;
};

/* Who asks, and about what. */
struct p9rdma_op {
	struct p9rdma_fs *fs;
	struct p9rdma_caller *caller;
	const struct p9rdma_handle *handle; /* with a name, the directory's */
	struct p9rdma_file *file; /* if it is asked through that */
	const u32 *groups;
	u32 nr_groups, uid, gid;
};

/* The engine's entries: the mount */

/* NULL if there is no memory. */
struct p9rdma_fs *p9rdma_fs_create(struct p9_trans_rdma *session);
/* After the session's last p9rdma_tear_down(). */
void p9rdma_fs_destroy(struct p9rdma_fs *fs);
/*
 * Once it is connected. Returns the msize that was agreed. -EPROTONOSUPPORT if the
 * server lacks what this file system needs.
 */
int p9rdma_fs_attach(const struct p9rdma_op *op, struct p9rdma_text path,
		     struct p9rdma_entry *root);

struct p9rdma_usage {
	u64 blocks, free_blocks, available_blocks, files, free_files, id;
	u32 block_size, longest_name;
};

int p9rdma_fs_statfs(const struct p9rdma_op *op, struct p9rdma_usage *usage);
/* -EIO, once, if any data was lost since the last. */
int p9rdma_fs_syncfs(const struct p9rdma_op *op);

/* Names */

struct p9rdma_new_file {
	struct p9rdma_text target; /* of a symbolic link */
	u32 mode, umask, major, minor;
};

/* A file that a request could remove, replace or give a name. */
struct p9rdma_link {
	const struct p9rdma_handle *directory;
	struct p9rdma_text name;
	const struct p9rdma_handle *file; /* NULL if it is thought to have none */
};

/* With no @name, of the directory's parent. */
int p9rdma_fs_lookup(const struct p9rdma_op *op, struct p9rdma_text name,
		     struct p9rdma_entry *entry);
int p9rdma_fs_make(const struct p9rdma_op *op, struct p9rdma_text name,
		   const struct p9rdma_new_file *file,
		   struct p9rdma_entry *entry);
int p9rdma_fs_link(const struct p9rdma_op *op, const struct p9rdma_link *link,
		   struct p9rdma_status *status);
int p9rdma_fs_unlink(const struct p9rdma_op *op, const struct p9rdma_link *link,
		     bool is_directory);
/* @flags are renameat2()'s. */
int p9rdma_fs_rename(const struct p9rdma_op *op, const struct p9rdma_link *from,
		     const struct p9rdma_link *to, u32 flags);
/* @target is then a string, for rdmaxx_free(). */
int p9rdma_fs_readlink(const struct p9rdma_op *op, char **target);

/* Attributes */

enum {
	P9RDMA_SET_MODE = 1 << 0,
	P9RDMA_SET_UID = 1 << 1,
	P9RDMA_SET_GID = 1 << 2,
	P9RDMA_SET_SIZE = 1 << 3,
	P9RDMA_SET_ATIME = 1 << 4,
	P9RDMA_SET_MTIME = 1 << 5,
	P9RDMA_SET_CTIME = 1 << 6,
	/* Without these, a time is the server's present. */
	P9RDMA_GIVEN_ATIME = 1 << 7,
	P9RDMA_GIVEN_MTIME = 1 << 8,
};

struct p9rdma_changes {
	u64 size;
	struct p9rdma_timestamp atime, mtime;
	u32 valid, mode, uid, gid;
};

int p9rdma_fs_getattr(const struct p9rdma_op *op, struct p9rdma_status *status);
/* The same for a handle that a program has given, which may be any bytes. */
int p9rdma_fs_find(const struct p9rdma_op *op, struct p9rdma_status *status);
int p9rdma_fs_setattr(const struct p9rdma_op *op,
		      const struct p9rdma_changes *changes,
		      struct p9rdma_status *status);
/* @wanted is as the three bits of a mode. */
int p9rdma_fs_access(const struct p9rdma_op *op, u32 wanted,
		     struct p9rdma_status *status);
/* As getxattr(), or with no @name as listxattr(). @value has @size bytes. */
int p9rdma_fs_getxattr(const struct p9rdma_op *op, struct p9rdma_text name,
		       struct p9rdma_data *value, u32 size);
/* As setxattr(). With no @value, it is removed. */
int p9rdma_fs_setxattr(const struct p9rdma_op *op, struct p9rdma_text name,
		       struct p9rdma_data *value, u32 size, u32 flags);

/* Open files */

/* Beside the access mode. */
enum {
	P9RDMA_OPEN_EXECUTE = 040,
	P9RDMA_OPEN_CREATE = 0100,
	P9RDMA_OPEN_EXCLUSIVE = 0200,
	P9RDMA_OPEN_APPEND = 02000,
	P9RDMA_OPEN_DATA_SYNC = 010000,
	P9RDMA_OPEN_DIRECTORY = 0200000,
	P9RDMA_OPEN_SYNC = 04000000,
	P9RDMA_OPEN_TEMPORARY = 020000000,
	P9RDMA_OPEN_WANTS_DELEGATION = 1 << 28, /* for writing */
	P9RDMA_OPEN_32_BIT = 1 << 30,
};

struct p9rdma_opening {
	struct p9rdma_text name; /* if empty, it is the op's own file */
	/* If the name leads to any other, it fails with -ESTALE. May be NULL. */
	const struct p9rdma_handle *expected;
	u32 flags, mode, umask;

	/* The engine sets these. */
	struct p9rdma_file *file; /* NULL if it is of a type that is not opened */
	bool was_created;
	bool has_stable_writes;
	bool is_write_delegated;
	struct p9rdma_entry entry;
};

int p9rdma_fs_open(const struct p9rdma_op *op, struct p9rdma_opening *opening);
/*
 * Ends the op's file, after any I/O that was submitted. It cannot fail, and @waits
 * only until the task is killed.
 */
void p9rdma_fs_close(const struct p9rdma_op *op, bool waits);
/* Sends what has been gathered. It fails if any of that has ever been lost. */
int p9rdma_fs_write_back(const struct p9rdma_op *op);
/*
 * The same; and -EIO if the server has lost data that no fsync() has told of. After one
 * that @is_last, the file is only unlocked and closed.
 */
int p9rdma_fs_flush(const struct p9rdma_op *op, bool is_last);
int p9rdma_fs_fsync(const struct p9rdma_op *op, bool only_data);
int p9rdma_fs_fallocate(const struct p9rdma_op *op, u32 mode, u64 offset,
			u64 length);
int p9rdma_fs_seek(const struct p9rdma_op *op, bool for_hole, u64 *offset);

struct p9rdma_copy {
	struct p9rdma_file *source;
	u64 offset, source_offset;
	u64 length; /* and then how much was copied */
	bool clones;
};

int p9rdma_fs_copy(const struct p9rdma_op *op, struct p9rdma_copy *copy);

struct p9rdma_dirent {
	struct p9rdma_text name;
	u64 inode, next; /* the offset of the one after it */
	u8 type;
};

/* Returns how many of the @size bytes of @entries it has filled; 0 at the end. */
int p9rdma_fs_readdir(const struct p9rdma_op *op, u64 offset,
		      struct p9rdma_data *entries, u32 size);
/* Any context. Takes one off the front of those bytes. */
int p9rdma_fs_next_dirent(struct p9rdma_text *entries,
			  struct p9rdma_dirent *dirent);

/* Data */

enum p9rdma_io_kind { P9RDMA_READ, P9RDMA_WRITE, P9RDMA_APPEND };

/*
 * Bytes to move, in as many requests as that takes, one after the other. Their file
 * must be open on the server.
 */
struct p9rdma_io {
	struct p9rdma_data *data; /* no page fault may be needed to reach it */
	u64 offset; /* of an append: how much of @total has gone before */
	u64 total;
	u32 count;
	enum p9rdma_io_kind kind;
	bool may_be_gathered;

	/* The engine sets these. Unless it moved all, there is an error or the end. */
	u32 moved;
	int error;
	u64 end; /* in the file, of what an append moved; at least that */
	bool is_done;
	u64 engine[48];
};

/* In this task, to its end. */
void p9rdma_fs_run_io(const struct p9rdma_op *op, struct p9rdma_io *io);
/*
 * It ends in p9rdma_io_done(), perhaps before this returns. It needs no memory, and may
 * overtake what has been gathered.
 */
void p9rdma_fs_submit_io(const struct p9rdma_op *op, struct p9rdma_io *io);
/* For one that was submitted, by its submitter. It is cancelled if that is killed. */
void p9rdma_fs_await_io(const struct p9rdma_op *op, struct p9rdma_io *io);

/* Locks. Calls for one file must not overlap. */

enum p9rdma_lock_type { P9RDMA_SHARED, P9RDMA_EXCLUSIVE, P9RDMA_UNLOCKED };

struct p9rdma_lock {
	u64 first, last;
	const void *owner;
	enum p9rdma_lock_type type;
	bool is_flock;
};

struct p9rdma_lock_waiter {
	struct p9rdma_lock_waiter *next;
	u32 fid;
	int error; /* why it is no use to ask again */
};

/*
 * -EAGAIN if another's is in the way. If there is a @waiter, it is then given to
 * p9rdma_wake_lock_waiter() in time, and p9rdma_fs_stop_waiting() must follow.
 */
int p9rdma_fs_lock(const struct p9rdma_op *op, const struct p9rdma_lock *lock,
		   struct p9rdma_lock_waiter *waiter);
/* Returns the waiter's error. */
int p9rdma_fs_stop_waiting(const struct p9rdma_op *op,
			   struct p9rdma_lock_waiter *waiter);
/* Changes @lock to one that is in its way, or to unlocked. */
int p9rdma_fs_test_lock(const struct p9rdma_op *op, struct p9rdma_lock *lock);

/* Delegations */

/* Without this the mount gets none. It waits up to 3 s for the first lease. */
void p9rdma_fs_start_leasing(const struct p9rdma_op *op);
/*
 * Opens the op's own file for reading, with no request. The server is told once that
 * is needed, or the delegation is recalled, or after two seconds. NULL if it must be
 * opened as usual.
 */
struct p9rdma_file *p9rdma_fs_defer_open(const struct p9rdma_op *op, u64 inode,
					 u32 flags);
/* Has the server open the op's file. Any entry but those for I/O does so itself. */
int p9rdma_fs_finish_open(const struct p9rdma_op *op);

struct p9rdma_fetch {
	struct p9rdma_data *data;
	u64 offset;
	u32 size;
	bool at_end; /* the engine sets it */
};

/* These two need no open file. They return how many bytes they have filled. */
int p9rdma_fs_read_file(const struct p9rdma_op *op, struct p9rdma_fetch *part);
int p9rdma_fs_list(const struct p9rdma_op *op, struct p9rdma_fetch *part,
		   bool wants_entries);
/* Any context. Takes one off the front. Returns whether it has set @entry. */
int p9rdma_fs_next_listed(struct p9rdma_text *listed,
			  struct p9rdma_dirent *dirent,
			  struct p9rdma_entry *entry);

/* The adaptor's services. All are called with the session's lock held. */

/* It may free @io. */
void p9rdma_io_done(struct p9rdma_io *io);
void p9rdma_wake_lock_waiter(struct p9rdma_lock_waiter *waiter);

/* Copies all of @from to @offset in @to, which it makes if that is NULL, and may move. */
bool p9rdma_gather(struct p9rdma_data **to, u32 offset,
		   struct p9rdma_data *from, u32 length);
void p9rdma_free_gathered(struct p9rdma_data *gathered);

u64 p9rdma_lease_clock_ms(void);
/* No delegation is to be trusted from @end_ms on. */
void p9rdma_set_lease(struct p9rdma_mount *mount, u64 end_ms);
/* Whether any task has looked at the lease since the last call. */
bool p9rdma_take_lease_use(struct p9rdma_mount *mount);
/* These end the delegations in the replies to all earlier requests too. */
void p9rdma_recall(struct p9rdma_mount *mount, u64 inode);
void p9rdma_recall_all(struct p9rdma_mount *mount);

#ifdef __cplusplus
}
#endif

#endif /* P9RDMA_FS_BOUNDARY_H */
