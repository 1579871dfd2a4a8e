// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/* A mount's superblock, and the file system's type. */
#include <linux/backing-dev.h>
#include <linux/magic.h>
#include <linux/module.h>
#include <linux/random.h>
#include <linux/sizes.h>
#include <linux/statfs.h>

#include "fs.h"

static struct kmem_cache *inode_cache;

static struct p9rdma_super *super_of(const struct p9rdma_mount *mount)
{
	return container_of(mount, struct p9rdma_super, mount);
}

/* One that meets no request in flight leaves the mount as it is. */
static bool is_forced(const struct p9rdma_mount *mount)
{
	const u64 until = READ_ONCE(super_of(mount)->forced_until);

	return time_before64(get_jiffies_64(), until);
}

/* The session does. */
static void refuse_requests(struct p9rdma_mount *mount)
{
}

static u32 msize_of(const struct p9rdma_mount *mount)
{
	return READ_ONCE(super_of(mount)->msize);
}

static void free_super(struct p9rdma_mount *mount)
{
	struct p9rdma_super *super = super_of(mount);

	if (super->engine)
		p9rdma_fs_destroy(super->engine);
	kfree(super);
}

static const struct p9rdma_mount_ops mount_ops = {
	.is_forced = is_forced,
	.refuse_requests = refuse_requests,
	.msize = msize_of,
	.free = free_super,
};

static int attach(struct p9rdma_super *super, const char *path,
		  struct p9rdma_entry *root)
{
	const struct p9rdma_text text = { (const u8 *)path, strlen(path) };
	int msize = p9rdma_start_mount(&super->mount);
	struct p9rdma_ask ask;

	if (msize < 0)
		return msize;
	p9rdma_begin_for(&ask, super);
	msize = p9rdma_end(&ask, p9rdma_fs_attach(&ask.op, text, root));
	if (msize < 0)
		return msize;
	WRITE_ONCE(super->msize, msize);
	return S_ISDIR(root->status.mode) ? 0 : -ENOTDIR;
}

static void explain(struct fs_context *fc, const struct p9rdma_super *super,
		    int err)
{
	const enum rdmaxx_error cause =
		err == -EPROTONOSUPPORT ? RDMAXX_ERROR_needs_v9fs :
					  READ_ONCE(super->mount.end_cause);

	if (cause)
		errorfc(fc, "%s", rdmaxx_error_text(cause));
	else if (err == -EACCES)
		errorfc(fc,
			"the server does not export that path to this client");
	else if (err == -ENOENT || err == -ENOTDIR)
		errorfc(fc, "the server has no such directory");
}

struct p9rdma_super *p9rdma_start_super(struct fs_context *fc,
					const struct p9rdma_options *options,
					const char *address, const char *path,
					struct p9rdma_entry *root)
{
	struct p9rdma_super *super = kzalloc(sizeof(*super), GFP_KERNEL);
	int err;

	if (!super)
		return ERR_PTR(-ENOMEM);
	super->mount.ops = &mount_ops;
	super->mount.options = *options;
	get_random_bytes(&super->lease.key, sizeof(super->lease.key));
	if (p9rdma_init_mount(&super->mount, address, fc->net_ns)) {
		kfree(super);
		return ERR_PTR(-ENOMEM);
	}
	super->engine = p9rdma_fs_create(super->mount.session);
	err = super->engine ? attach(super, path, root) : -ENOMEM;
	if (!err)
		return super;
	explain(fc, super, err);
	p9rdma_stop_super(super);
	return ERR_PTR(err);
}

void p9rdma_start_leasing(struct p9rdma_super *super)
{
	struct p9rdma_ask ask;

	super->has_delegations = true;
	p9rdma_begin_for(&ask, super);
	p9rdma_fs_start_leasing(&ask.op);
	p9rdma_end(&ask, 0);
}

void p9rdma_stop_super(struct p9rdma_super *super)
{
	p9rdma_stop_mount(&super->mount);
	p9rdma_put_mount(&super->mount);
}

static void init_once(void *object)
{
	struct p9rdma_inode *ours = object;

	inode_init_once(&ours->vfs);
	INIT_LIST_HEAD(&ours->mapped_files);
	mutex_init(&ours->mapped_mutex);
	mutex_init(&ours->lock_mutex);
}

static struct inode *p9rdma_alloc_inode(struct super_block *sb)
{
	struct p9rdma_inode *ours = alloc_inode_sb(sb, inode_cache, GFP_KERNEL);

	if (!ours)
		return NULL;
	ours->stamp = 0;
	ours->cached_version = 0;
	ours->is_mapped = false;
	ours->is_gone = false;
	ours->delegation = (struct p9rdma_delegation){ .asked = jiffies };
	atomic_set(&ours->deferred_opens, 0);
	ours->vfs.i_mode = 0;
	return &ours->vfs;
}

static void p9rdma_evict_inode(struct inode *inode)
{
	truncate_inode_pages_final(inode->i_mapping);
	p9rdma_evict_delegation(inode);
	clear_inode(inode);
}

static void p9rdma_free_inode(struct inode *inode)
{
	if (S_ISLNK(inode->i_mode))
		kfree(inode->i_link);
	kmem_cache_free(inode_cache, p9rdma_i(inode));
}

/* Its type tells programs such as tail that others can change the files. */
static int p9rdma_statfs(struct dentry *dentry, struct kstatfs *stat)
{
	struct p9rdma_usage usage;
	struct p9rdma_ask ask;
	const int err = p9rdma_ask(&ask, d_inode(dentry), NULL,
				   p9rdma_fs_statfs, &usage);

	if (err)
		return err;
	stat->f_type = V9FS_MAGIC;
	stat->f_bsize = usage.block_size;
	stat->f_blocks = usage.blocks;
	stat->f_bfree = usage.free_blocks;
	stat->f_bavail = usage.available_blocks;
	stat->f_files = usage.files;
	stat->f_ffree = usage.free_files;
	stat->f_fsid = u64_to_fsid(usage.id);
	stat->f_namelen = usage.longest_name;
	return 0;
}

static int p9rdma_sync_fs(struct super_block *sb, int waits)
{
	struct p9rdma_ask ask;

	if (!waits)
		return 0;
	p9rdma_begin_for(&ask, p9rdma_sb(sb));
	return p9rdma_end(&ask, p9rdma_fs_syncfs(&ask.op));
}

static void p9rdma_umount_begin(struct super_block *sb)
{
	WRITE_ONCE(p9rdma_sb(sb)->forced_until, get_jiffies_64() + 3 * HZ);
}

static const struct super_operations super_ops = {
	.alloc_inode = p9rdma_alloc_inode,
	.evict_inode = p9rdma_evict_inode,
	.free_inode = p9rdma_free_inode,
	.statfs = p9rdma_statfs,
	.sync_fs = p9rdma_sync_fs,
	.umount_begin = p9rdma_umount_begin,
	.show_options = p9rdma_show_options,
};

int p9rdma_fill_super(struct super_block *sb, const struct p9rdma_entry *root)
{
	struct p9rdma_super *super = p9rdma_sb(sb);
	const int err = super_setup_bdi(sb);
	struct inode *inode;

	if (err)
		return err;
	WRITE_ONCE(super->sb, sb);
	sb->s_bdi->ra_pages = P9RDMA_MAX_DATA / PAGE_SIZE;
	sb->s_bdi->io_pages = 8 * sb->s_bdi->ra_pages;
	sb->s_magic = V9FS_MAGIC;
	sb->s_maxbytes = MAX_LFS_FILESIZE;
	sb->s_blocksize = PAGE_SIZE;
	sb->s_blocksize_bits = PAGE_SHIFT;
	sb->s_time_gran = 1;
	sb->s_op = &super_ops;
	sb->s_export_op = &p9rdma_export_ops;
	sb->s_flags |= SB_NOSEC | (super->has_acls ? SB_POSIXACL : 0);
	if (super->has_xattrs)
		sb->s_xattr = p9rdma_xattr_handlers;
	compat_set_d_op(sb, &p9rdma_dentry_ops);
	inode = p9rdma_iget(sb, root, 0);
	if (IS_ERR(inode))
		return PTR_ERR(inode);
	p9rdma_i(inode)->delegation.asked -= HZ;
	sb->s_root = d_make_root(inode);
	return sb->s_root ? 0 : -ENOMEM;
}

static void p9rdma_kill_super(struct super_block *sb)
{
	struct p9rdma_super *super = p9rdma_sb(sb);

	kill_anon_super(sb);
	synchronize_rcu_expedited(); /* an RCU walk may be looking at the lease */
	p9rdma_stop_super(super);
}

static struct file_system_type fs_type = {
	.owner = THIS_MODULE,
	.name = "p9rdma",
	.init_fs_context = p9rdma_init_fs_context,
	.parameters = p9rdma_parameters,
	.kill_sb = p9rdma_kill_super,
};
MODULE_ALIAS_FS("p9rdma");

int __init p9rdma_fs_register(void)
{
	int err = p9rdma_create_pool();

	if (err)
		return err;
	inode_cache = kmem_cache_create("p9rdma_inode",
					sizeof(struct p9rdma_inode), 0,
					SLAB_RECLAIM_ACCOUNT | SLAB_ACCOUNT,
					init_once);
	err = inode_cache ? register_filesystem(&fs_type) : -ENOMEM;
	if (err) {
		kmem_cache_destroy(inode_cache);
		p9rdma_destroy_pool();
	}
	return err;
}

void p9rdma_fs_unregister(void)
{
	unregister_filesystem(&fs_type);
	rcu_barrier(); /* for free_inode() */
	kmem_cache_destroy(inode_cache);
	p9rdma_destroy_pool();
}
