/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/* What the files of the file system's adaptor share. */
#ifndef P9RDMA_FS_H
#define P9RDMA_FS_H

#include <linux/bvec.h>
#include <linux/fs.h>
#include <linux/fs_context.h>
#include <linux/fs_parser.h>
#include <linux/siphash.h>
#include <linux/sizes.h>

#include <compat/fs.h>
#include <p9rdma/fs/boundary.h>
#include <p9rdma/kernel/adaptor.h>

#define P9RDMA_RECALL_BITS 8
#define P9RDMA_USERS 4
/* A file that is no larger is read as it is opened, and so needs no fid. */
#define P9RDMA_SMALL_FILE SZ_128K

struct p9rdma_listing;

/* Each u64 in these two is a stamp from the mount's clock, unless it says otherwise. */
struct p9rdma_lease {
	atomic64_t end; /* a ktime_t */
	atomic64_t all_recalled;
	bool is_used;
	siphash_key_t key;
	atomic64_t recalled[1 << P9RDMA_RECALL_BITS]; /* by inode number */
};

/* The inode's i_lock guards it. Those that are atomic are read without. */
struct p9rdma_delegation {
	atomic64_t since; /* 0 if there is none */
	u64 pages_since; /* likewise, unless the page cache is right */
	u64 dropped, changed; /* by us, most recently */
	u32 changes, drops; /* those of ours that are under way */
	unsigned long asked; /* in jiffies */
	/* A hash of each one's credentials, with MAY_READ and MAY_EXEC. */
	atomic64_t users[P9RDMA_USERS];
	u8 for_all, next_user;
	bool has_status, has_no_xattrs;

	/* Of a directory. */
	bool is_too_large;
	u8 prefetches;
	u32 misses;
	struct p9rdma_listing *listing;
};

struct p9rdma_super {
	struct p9rdma_mount mount;
	struct super_block *sb;
	struct p9rdma_fs *engine;
	/* Orders what the server has said of a file, and our own changes to it. */
	atomic64_t clock;
	u32 msize;
	bool has_acls, has_xattrs, has_delegations;
	bool cannot_clone; /* as the server has said, of a file that was delegated */
	u64 forced_until; /* in jiffies, after an umount -f */
	atomic_t unused_entries; /* see listing.c */
	struct p9rdma_lease lease;
};

struct p9rdma_inode {
	struct inode vfs;
	struct p9rdma_handle handle;
	u64 number; /* as in its status */
	struct p9rdma_delegation delegation;
	atomic_t deferred_opens; /* that were so at first */

	/* The inode's i_lock guards these. */
	struct p9rdma_status status; /* the last that the server gave */
	u64 stamp; /* of that, or of our last change, by the mount's clock */
	unsigned long fetched; /* in jiffies */
	u64 cached_version; /* of the data in the page cache */
	bool is_mapped; /* see mapping.c */
	bool is_gone; /* before the server knew that we had it open */

	struct mutex mapped_mutex; /* guards @mapped_files, and their use */
	struct list_head mapped_files;
	struct mutex
		lock_mutex; /* for a change to a lock, here and on the server */
};

/* A file's private_data. */
struct p9rdma_open {
	struct p9rdma_file *engine;
	struct list_head mapped_node;
	struct mutex append_mutex; /* the server keeps apart only other fids' */
	bool is_writable, has_stable_writes;
	bool was_write_delegated;
	bool was_deferred, lacks_fid, has_failed_filling;
	unsigned char flock_type;

	/* Of a directory: entries that were fetched, and start at @listing_pos. */
	u8 *listing;
	u32 listing_size;
	struct p9rdma_text unread;
	loff_t listing_pos;
	/* Or else those that were cached when it was last rewound. */
	struct p9rdma_listing *cached;
	u32 cached_offset;
};

static inline struct p9rdma_super *p9rdma_sb(const struct super_block *sb)
{
	return sb->s_fs_info;
}

static inline struct p9rdma_inode *p9rdma_i(const struct inode *inode)
{
	return container_of(inode, struct p9rdma_inode, vfs);
}

static inline struct p9rdma_open *p9rdma_f(const struct file *file)
{
	return file ? file->private_data : NULL;
}

static inline struct p9rdma_text p9rdma_name(const struct qstr *name)
{
	return (struct p9rdma_text){ name->name, name->len };
}

static inline pgoff_t p9rdma_pages_in(const struct inode *inode)
{
	return DIV_ROUND_UP_ULL(i_size_read(inode), PAGE_SIZE);
}

static inline u64 p9rdma_stamp(const struct super_block *sb)
{
	return atomic64_inc_return(&p9rdma_sb(sb)->clock);
}

static inline void p9rdma_count_hit(const struct inode *inode)
{
	p9rdma_count(&p9rdma_sb(inode->i_sb)->mount, p9rdma_stat_cache_hits, 1);
}

/* The current task, while it is in the engine. */
struct p9rdma_ask {
	struct p9rdma_op op;
	struct p9rdma_caller caller;
	u64 stamp; /* the answer is no older */
	unsigned int nofs;
};

/* Calls the engine's @entry about @inode, through @open unless that is NULL. */
#define p9rdma_ask(ask, inode, open, entry, ...)                   \
	({                                                         \
		struct p9rdma_ask *ask_ = (ask);                   \
		p9rdma_begin(ask_, inode, open);                   \
		p9rdma_end(ask_, entry(&ask_->op, ##__VA_ARGS__)); \
	})

/* Kernel memory, as the data of a request. */
struct p9rdma_buffer {
	struct p9rdma_data data;
	struct iov_iter iter;
	struct kvec vec;
};

/* A p9rdma_io, with its memory. */
struct p9rdma_transfer {
	struct p9rdma_io io;
	struct p9rdma_data data;
	struct iov_iter iter;
	/* As p9rdma_io_done(). */
	void (*done)(struct p9rdma_transfer *transfer);
	void *owner;
	struct list_head node;
	u32 nr_pages;
	struct bio_vec pages[];
};

#define P9RDMA_MAX_PAGES (P9RDMA_MAX_DATA / PAGE_SIZE + 1)

/* attributes.c */
int p9rdma_fetch_status(struct inode *inode, struct p9rdma_open *open,
			struct p9rdma_status *status);
/* Unless it has only just asked. Returns whether the task is then trusted with @wanted. */
bool p9rdma_ask_for_delegation(struct inode *inode, int wanted);
int p9rdma_permission(COMPAT_IDMAP *idmap, struct inode *inode, int mask);
int p9rdma_getattr(COMPAT_IDMAP *idmap, const struct path *path,
		   struct kstat *stat, u32 mask, unsigned int flags);
int p9rdma_send_changes(struct inode *inode, const struct iattr *attr,
			struct p9rdma_status *status);
int p9rdma_setattr(COMPAT_IDMAP *idmap, struct dentry *dentry,
		   struct iattr *attr);

/* cached_read.c */
u64 p9rdma_pages_since(const struct inode *inode);
/* For one that is being opened. False if it is not all in the page cache. */
bool p9rdma_cache_whole_file(struct file *file);
/* False if the server must be asked. */
bool p9rdma_read_cached(struct kiocb *iocb, struct iov_iter *to,
			ssize_t *result);

/* context.c */
extern const struct fs_parameter_spec p9rdma_parameters[];
int p9rdma_init_fs_context(struct fs_context *fc);
int p9rdma_show_options(struct seq_file *file, struct dentry *root);

/* delegation.c. Those that return a stamp give 0 for "no". None sleeps. */
bool p9rdma_has_lease(const struct inode *inode);
u64 p9rdma_held_since(const struct inode *inode);
/* The same, if there is a lease; and if this task is known to have @wanted too. */
u64 p9rdma_trusted_since(const struct inode *inode);
u64 p9rdma_allowed_since(const struct inode *inode, int wanted);
bool p9rdma_lacks_xattrs(const struct inode *inode);
bool p9rdma_was_held_at(const struct inode *inode, u64 stamp);
bool p9rdma_should_ask_for_delegation(struct inode *inode);
void p9rdma_drop_delegation(struct inode *inode);
void p9rdma_evict_delegation(struct inode *inode);
/*
 * Around a request of ours that may change @inode. It @drops the delegation if it may
 * change who has access, or remove a name. @status is its reply, or NULL.
 */
void p9rdma_begin_own_change(struct inode *inode, bool drops);
void p9rdma_end_own_change(struct inode *inode, bool drops,
			   const struct p9rdma_status *status, u64 stamp);
/* These need the i_lock. Unchanged means by us. */
bool p9rdma_has_status(const struct inode *inode);
bool p9rdma_is_unrecalled(const struct inode *inode, u64 stamp);
bool p9rdma_is_unchanged(const struct inode *inode, u64 stamp);
/* Returns whether @status must be stored, as it is to be trusted from now on. */
bool p9rdma_take_delegation(struct inode *inode,
			    const struct p9rdma_status *status, u64 stamp);

/* dentry.c */
extern const struct dentry_operations p9rdma_dentry_ops;
bool p9rdma_take_deferred_check(struct dentry *dentry);
void p9rdma_doubt_name(struct dentry *dentry);
/* It was right at @stamp. One that @is_own has been made since, under the i_rwsem. */
void p9rdma_trust_name(struct inode *directory, struct dentry *dentry,
		       u64 stamp, bool is_own);
/* As p9rdma_begin_own_change(), for that name in @directory. */
void p9rdma_begin_name_change(struct inode *directory, struct dentry *dentry);
void p9rdma_note_renaming(struct dentry *dentry, bool is_renaming);

/* directory.c */
extern const struct file_operations p9rdma_dir_fops;

/* export.c */
extern const struct export_operations p9rdma_export_ops;

/* file.c */
extern const struct file_operations p9rdma_file_fops;
/* Leaves @file's private_data NULL if it is of a type that the server does not open. */
int p9rdma_open_on_server(struct inode *inode, struct file *file,
			  struct p9rdma_opening *opening, u64 *stamp);
void p9rdma_close_on_server(struct inode *inode, struct file *file);
/* Has the server open one that was deferred. */
int p9rdma_need_fid(struct inode *inode, struct p9rdma_open *open);
u32 p9rdma_open_flags(unsigned int flags);
int p9rdma_open(struct inode *inode, struct file *file);
int p9rdma_release(struct inode *inode, struct file *file);
int p9rdma_fsync(struct file *file, loff_t start, loff_t end, int only_data);

/* inode.c */
void p9rdma_begin_for(struct p9rdma_ask *ask, struct p9rdma_super *super);
void p9rdma_begin(struct p9rdma_ask *ask, struct inode *inode,
		  struct p9rdma_open *open);
int p9rdma_end(struct p9rdma_ask *ask, int result);
struct p9rdma_data *p9rdma_use_buffer(struct p9rdma_buffer *buffer,
				      const void *bytes, size_t size,
				      unsigned int direction);
bool p9rdma_is_entry(const struct inode *inode,
		     const struct p9rdma_entry *entry);
void p9rdma_note_status(struct inode *inode, const struct p9rdma_status *status,
			u64 stamp);
void p9rdma_note_status_locked(struct inode *inode,
			       const struct p9rdma_status *status, u64 stamp);
/* We have written up to @end. Any context but an interrupt's. */
void p9rdma_note_write(struct inode *inode, loff_t end);
void p9rdma_note_unlinked(struct inode *inode);
struct inode *p9rdma_iget(struct super_block *sb,
			  const struct p9rdma_entry *entry, u64 stamp);

/* io.c */
ssize_t p9rdma_read_iter(struct kiocb *iocb, struct iov_iter *to);
ssize_t p9rdma_write_iter(struct kiocb *iocb, struct iov_iter *from);
void p9rdma_submit(struct inode *inode, struct p9rdma_open *open,
		   struct p9rdma_transfer *transfer);

/* listing.c */
/* NULL if the server must be asked, or else the inode, or -ENOENT. It may ask for all. */
struct inode *p9rdma_find_listed(struct inode *directory,
				 const struct qstr *name);
/* NULL if it cannot be cached. */
struct p9rdma_listing *p9rdma_get_listing(struct inode *directory);
void p9rdma_emit_listing(const struct p9rdma_listing *listing, u32 *offset,
			 struct dir_context *context);
void p9rdma_put_listing(struct p9rdma_listing *listing);
/* It came with a delegation, in the reply to the request that made it. */
void p9rdma_note_empty(struct inode *directory, u64 stamp);
/* These need the i_lock. */
void p9rdma_forget_listing(struct inode *directory);
void p9rdma_outdate_listing(struct inode *directory);
void p9rdma_doubt_listed(struct inode *directory, const struct qstr *name);

/* lock.c */
int p9rdma_lock(struct file *file, int cmd, struct file_lock *lock);

/* mapping.c */
int p9rdma_mmap(struct file *file, struct vm_area_struct *vma);
void p9rdma_end_mapping(struct inode *inode, struct p9rdma_open *open);
void p9rdma_flush_pages(struct inode *inode, loff_t first, loff_t last);
bool p9rdma_drop_pages(struct inode *inode, const struct p9rdma_status *status);
int p9rdma_update_mapping(struct inode *inode, struct p9rdma_open *open,
			  const struct p9rdma_status *status);
int p9rdma_begin_change(struct inode *inode, loff_t first, loff_t last);
void p9rdma_end_write(struct inode *inode, bool is_mapped, loff_t first,
		      loff_t end);
void p9rdma_end_change(struct inode *inode, struct p9rdma_open *open,
		       bool is_mapped, const struct p9rdma_status *status);

/* names.c */
extern const struct inode_operations p9rdma_dir_iops, p9rdma_file_iops,
	p9rdma_symlink_iops;

/* pages.c */
extern const struct address_space_operations p9rdma_aops;
int p9rdma_create_pool(void);
void p9rdma_destroy_pool(void);

/* super.c */
int p9rdma_fill_super(struct super_block *sb, const struct p9rdma_entry *root);
/* Connects and attaches. A failure leaves nothing held, and is explained to @fc. */
struct p9rdma_super *p9rdma_start_super(struct fs_context *fc,
					const struct p9rdma_options *options,
					const char *address, const char *path,
					struct p9rdma_entry *root);
void p9rdma_start_leasing(struct p9rdma_super *super);
void p9rdma_stop_super(struct p9rdma_super *super);

/* xattr.c */
extern const struct xattr_handler *p9rdma_xattr_handlers[];
ssize_t p9rdma_listxattr(struct dentry *dentry, char *names, size_t size);
struct posix_acl *p9rdma_get_acl(COMPAT_GET_ACL_PARAMETERS(file, type));
int p9rdma_set_acl(COMPAT_IDMAP *idmap, COMPAT_ACL_FILE *file,
		   struct posix_acl *acl, int type);

#endif /* P9RDMA_FS_H */
