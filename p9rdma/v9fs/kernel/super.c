// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/* The superblock and the dentries that lie above a mount's transport. */
#include <linux/compat.h>
#include <linux/fs.h>

#include <compat/vfs.h>

#include "v9fs.h"

struct super_search {
	struct work_struct work;
	struct completion done;
	struct task_struct *mounter;
	struct super_block *found;
};

static int note_if_mounters(struct super_block *sb, struct fs_context *fc)
{
	struct super_search *search = fc->sget_key;

	if (compat_rwsem_writer(&sb->s_umount) == search->mounter)
		search->found = sb;
	return false;
}

static int make_no_super(struct super_block *sb, struct fs_context *fc)
{
	return -ENOENT;
}

/*
 * Of the ways through a type's superblocks, only sget_fc() waits for none of them.
 * It locks a new one meanwhile, which lockdep does not allow the mounter.
 */
static void search_supers(struct work_struct *work)
{
	struct super_search *search = container_of(work, typeof(*search), work);
	struct file_system_type *type = get_fs_type("9p");
	struct fs_context *fc = type ? fs_context_for_mount(type, 0) : NULL;

	if (!IS_ERR_OR_NULL(fc)) {
		fc->sget_key = search;
		sget_fc(fc, note_if_mounters, make_no_super);
		put_fs_context(fc);
	}
	if (type)
		module_put(type->owner);
	complete(&search->done);
}

/*
 * The 9P client shows a transport nothing of its file system. But it makes its
 * first Tgetattr while mounting, with the new superblock locked.
 */
void p9rdma_find_super(struct p9rdma_transport *trans)
{
	struct super_search search = { .mounter = current };

	trans->has_sought_super = true;
	init_completion(&search.done);
	INIT_WORK_ONSTACK(&search.work, search_supers);
	queue_work(p9rdma_wq, &search.work);
	wait_for_completion(&search.done);
	destroy_work_on_stack(&search.work);
	trans->super = search.found;
	if (!trans->super)
		return;
	/* Or the VFS would cut a time that is set to whole seconds since 1970. */
	trans->super->s_time_gran = 1;
	trans->super->s_time_min = TIME64_MIN;
	/* Or each write would first ask for the file's capabilities. */
	if (p9rdma_server_removes_privs(trans->engine))
		trans->super->s_flags |= SB_NOSEC;
	trans->has_acls = trans->super->s_flags & SB_POSIXACL;
}

struct name_check {
	u64 link;
	bool has_kept, has_dropped;
};

static void check_name(struct dentry *dentry, struct name_check *check)
{
	const struct inode *directory = d_inode(dentry->d_parent);

	if (d_unhashed(dentry) || d_mountpoint(dentry))
		return;
	if (p9rdma_link_hash(compat_9p_path_of(directory), dentry->d_name.name,
			     dentry->d_name.len) == check->link) {
		check->has_kept = true;
	} else {
		__d_drop(dentry);
		check->has_dropped = true;
	}
}

/* A mount that does not cache has an inode for each lookup, so this goes on. */
static int check_names(struct inode *inode, COMPAT_INODE_NUMBER ino,
		       void *check)
{
	struct dentry *dentry;

	spin_lock(&inode->i_lock);
	if (inode->i_ino == ino && S_ISREG(inode->i_mode)) {
		compat_for_each_alias(dentry, inode) {
			spin_lock(&dentry->d_lock);
			check_name(dentry, check);
			spin_unlock(&dentry->d_lock);
		}
	}
	spin_unlock(&inode->i_lock);
	return 0;
}

bool p9rdma_keep_only_name(struct p9rdma_mount *mount, u32 fid, u64 link)
{
	struct p9rdma_transport *trans = p9rdma_transport_of(mount);
	struct p9_client *client = trans->client;
	struct name_check check = { .link = link };
	const struct p9_fid *opened;

	spin_lock_irq(&client->lock);
	opened = idr_find(&client->fids, fid);
	spin_unlock_irq(&client->lock);
	if (!trans->super || !opened)
		return true;
	find_inode_nowait(trans->super, compat_9p_ino_of(&opened->qid),
			  check_names, &check);
	return check.has_kept && !check.has_dropped;
}

bool p9rdma_caller_is_32_bit(void)
{
	return in_compat_syscall();
}
