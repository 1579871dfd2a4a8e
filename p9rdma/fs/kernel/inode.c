// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/* One inode for each of the server's files, and asking about it. */
#include <linux/cred.h>

#include <compat/pagemap.h>

#include "fs.h"

void p9rdma_begin_for(struct p9rdma_ask *ask, struct p9rdma_super *super)
{
	const struct cred *cred = current_cred();

	ask->caller = (struct p9rdma_caller){ &super->mount, current };
	ask->op = (struct p9rdma_op){
		.fs = super->engine,
		.caller = &ask->caller,
		.groups = (const u32 *)cred->group_info->gid,
		.nr_groups = cred->group_info->ngroups,
		.uid = from_kuid(&init_user_ns, cred->fsuid),
		.gid = from_kgid(&init_user_ns, cred->fsgid),
	};
	ask->stamp = atomic64_inc_return(&super->clock);
	ask->nofs = memalloc_nofs_save();
}

void p9rdma_begin(struct p9rdma_ask *ask, struct inode *inode,
		  struct p9rdma_open *open)
{
	p9rdma_begin_for(ask, p9rdma_sb(inode->i_sb));
	ask->op.handle = &p9rdma_i(inode)->handle;
	ask->op.file = open ? open->engine : NULL;
}

int p9rdma_end(struct p9rdma_ask *ask, int result)
{
	memalloc_nofs_restore(ask->nofs);
	return result;
}

struct p9rdma_data *p9rdma_use_buffer(struct p9rdma_buffer *buffer,
				      const void *bytes, size_t size,
				      unsigned int direction)
{
	buffer->vec = (struct kvec){ (void *)bytes, size };
	iov_iter_kvec(&buffer->iter, direction, &buffer->vec, 1, size);
	buffer->data.start = &buffer->iter;
	buffer->data.must_copy = true;
	return &buffer->data;
}

bool p9rdma_is_entry(const struct inode *inode,
		     const struct p9rdma_entry *entry)
{
	return !inode_wrong_type(inode, entry->status.mode) &&
	       !memcmp(&p9rdma_i(inode)->handle, &entry->handle,
		       offsetof(struct p9rdma_handle, bytes) +
			       entry->handle.length);
}

static void store_status(struct inode *inode,
			 const struct p9rdma_status *status)
{
	struct p9rdma_inode *ours = p9rdma_i(inode);

	ours->status = *status;
	if (ours->is_gone) {
		WRITE_ONCE(ours->is_gone, false);
		mapping_clear_unevictable(inode->i_mapping);
	}
	WRITE_ONCE(inode->i_mode, status->mode);
	inode->i_uid = make_kuid(&init_user_ns, status->uid);
	inode->i_gid = make_kgid(&init_user_ns, status->gid);
	set_nlink(inode, status->links);
	if (ours->is_mapped)
		return;
	i_size_write(inode, status->size);
	if (!inode->i_mapping->nrpages)
		ours->cached_version = status->version;
}

/* Replies to different tasks arrive in any order. */
void p9rdma_note_status_locked(struct inode *inode,
			       const struct p9rdma_status *status, u64 stamp)
{
	struct p9rdma_inode *ours = p9rdma_i(inode);

	ours->fetched = jiffies;
	if (inode_wrong_type(inode, status->mode) ||
	    (!p9rdma_take_delegation(inode, status, stamp) &&
	     (stamp < ours->stamp || p9rdma_has_status(inode))))
		return;
	ours->stamp = max(ours->stamp, stamp);
	store_status(inode, status);
}

void p9rdma_note_status(struct inode *inode, const struct p9rdma_status *status,
			u64 stamp)
{
	spin_lock(&inode->i_lock);
	p9rdma_note_status_locked(inode, status, stamp);
	spin_unlock(&inode->i_lock);
}

static void note_change(struct inode *inode)
{
	p9rdma_i(inode)->stamp = p9rdma_stamp(inode->i_sb);
}

void p9rdma_note_write(struct inode *inode, loff_t end)
{
	spin_lock(&inode->i_lock);
	note_change(inode);
	p9rdma_i(inode)->cached_version = 0;
	if (end > inode->i_size)
		i_size_write(inode, end);
	spin_unlock(&inode->i_lock);
}

void p9rdma_note_unlinked(struct inode *inode)
{
	spin_lock(&inode->i_lock);
	note_change(inode);
	if (S_ISDIR(inode->i_mode))
		clear_nlink(inode);
	else if (inode->i_nlink)
		drop_nlink(inode);
	p9rdma_i(inode)->status.links = inode->i_nlink;
	spin_unlock(&inode->i_lock);
}

struct search {
	const struct p9rdma_entry *entry;
	bool is_new;
};

static int test_inode(struct inode *inode, void *data)
{
	return p9rdma_is_entry(inode, ((struct search *)data)->entry);
}

static int set_inode(struct inode *inode, void *data)
{
	struct search *search = data;

	inode->i_mode = search->entry->status.mode;
	inode->i_ino = search->entry->status.inode;
	p9rdma_i(inode)->handle = search->entry->handle;
	p9rdma_i(inode)->number = search->entry->status.inode;
	search->is_new = true;
	return 0;
}

/* The server keeps the times, and clears the privileges that a change must. */
static void set_up(struct inode *inode, const struct p9rdma_status *status)
{
	inode->i_flags |= S_NOATIME | S_NOCMTIME | S_NOSEC;
#ifdef CONFIG_FS_POSIX_ACL
	inode->i_acl = ACL_DONT_CACHE;
	inode->i_default_acl = ACL_DONT_CACHE;
#endif
	inode->i_op = &p9rdma_file_iops;
	if (S_ISREG(inode->i_mode)) {
		inode->i_fop = &p9rdma_file_fops;
		inode->i_mapping->a_ops = &p9rdma_aops;
		compat_allow_folios(inode->i_mapping,
				    get_order(P9RDMA_MAX_DATA));
	} else if (S_ISDIR(inode->i_mode)) {
		inode->i_op = &p9rdma_dir_iops;
		inode->i_fop = &p9rdma_dir_fops;
	} else if (S_ISLNK(inode->i_mode)) {
		inode->i_op = &p9rdma_symlink_iops;
	} else {
		init_special_inode(inode, inode->i_mode,
				   MKDEV(status->major, status->minor));
	}
}

struct inode *p9rdma_iget(struct super_block *sb,
			  const struct p9rdma_entry *entry, u64 stamp)
{
	struct search search = { entry };
	struct inode *inode = iget5_locked(sb, entry->status.inode, test_inode,
					   set_inode, &search);

	if (!inode)
		return ERR_PTR(-ENOMEM);
	p9rdma_note_status(inode, &entry->status, stamp);
	if (search.is_new) {
		set_up(inode, &entry->status);
		unlock_new_inode(inode);
	}
	return inode;
}
