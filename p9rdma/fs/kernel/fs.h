/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/* What the files of the file system's adaptor share. */
#ifndef P9RDMA_FS_H
#define P9RDMA_FS_H

#include <linux/bvec.h>
#include <linux/fs.h>
#include <linux/fs_context.h>
#include <linux/fs_parser.h>

#include <compat/fs.h>
#include <p9rdma/fs/boundary.h>
#include <p9rdma/kernel/adaptor.h>

struct p9rdma_super {
	struct p9rdma_mount mount;
	struct p9rdma_fs *engine;
	/* Orders what the server has said of a file, and our own changes to it. */
	atomic64_t clock;
	u32 msize;
	bool has_acls, has_xattrs;
	u64 forced_until; /* in jiffies, after an umount -f */
};

struct p9rdma_inode {
	struct inode vfs;
	struct p9rdma_handle handle;

	/* The inode's i_lock guards these. */
	struct p9rdma_status status; /* the last that the server gave */
	u64 stamp; /* of that, or of our last change, by the mount's clock */
	unsigned long fetched; /* in jiffies */
	u64 cached_version; /* of the data in the page cache */
	bool is_mapped; /* see mapping.c */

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
	unsigned char flock_type;

	/* Of a directory: entries that were fetched, and start at @listing_pos. */
	u8 *listing;
	u32 listing_size;
	struct p9rdma_text unread;
	loff_t listing_pos;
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
int p9rdma_permission(COMPAT_IDMAP *idmap, struct inode *inode, int mask);
int p9rdma_getattr(COMPAT_IDMAP *idmap, const struct path *path,
		   struct kstat *stat, u32 mask, unsigned int flags);
int p9rdma_setattr(COMPAT_IDMAP *idmap, struct dentry *dentry,
		   struct iattr *attr);

/* context.c */
extern const struct fs_parameter_spec p9rdma_parameters[];
int p9rdma_init_fs_context(struct fs_context *fc);
int p9rdma_show_options(struct seq_file *file, struct dentry *root);

/* dentry.c */
extern const struct dentry_operations p9rdma_dentry_ops;
bool p9rdma_take_deferred_check(struct dentry *dentry);
void p9rdma_doubt_name(struct dentry *dentry);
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

/* lock.c */
int p9rdma_lock(struct file *file, int cmd, struct file_lock *lock);

/* mapping.c */
int p9rdma_mmap(struct file *file, struct vm_area_struct *vma);
void p9rdma_end_mapping(struct inode *inode, struct p9rdma_open *open);
void p9rdma_flush_pages(struct inode *inode, loff_t first, loff_t last);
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
void p9rdma_stop_super(struct p9rdma_super *super);

/* xattr.c */
extern const struct xattr_handler *p9rdma_xattr_handlers[];
ssize_t p9rdma_listxattr(struct dentry *dentry, char *names, size_t size);
struct posix_acl *p9rdma_get_acl(COMPAT_GET_ACL_PARAMETERS(file, type));
int p9rdma_set_acl(COMPAT_IDMAP *idmap, COMPAT_ACL_FILE *file,
		   struct posix_acl *acl, int type);

#endif /* P9RDMA_FS_H */
