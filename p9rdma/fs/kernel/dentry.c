// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/*
 * The server is asked about a cached name each time that it is used. That of a file
 * which is about to be opened is checked by the request that opens it.
 *
 * d_fsdata is the task that has left that check to its open, or DOUBTED.
 * d_time is one above what d_seq was when our last rename of it began.
 */
#include <linux/namei.h>

#include "fs.h"

#define DOUBTED ERR_PTR(-ESTALE)

bool p9rdma_take_deferred_check(struct dentry *dentry)
{
	return READ_ONCE(dentry->d_fsdata) == current &&
	       cmpxchg(&dentry->d_fsdata, current, NULL) == current;
}

void p9rdma_doubt_name(struct dentry *dentry)
{
	WRITE_ONCE(dentry->d_fsdata, DOUBTED);
}

/* Not if the VFS could refuse the open because of the file that had the name. */
static bool defer_check(struct dentry *dentry, const struct inode *directory,
			unsigned int flags)
{
	const struct inode *inode = d_inode(dentry);

	if ((flags & (LOOKUP_OPEN | LOOKUP_PARENT | LOOKUP_EXCL |
		      LOOKUP_REVAL)) != LOOKUP_OPEN ||
	    !(flags & LOOKUP_DIRECTORY ? S_ISDIR(inode->i_mode) :
					 S_ISREG(inode->i_mode)) ||
	    d_mountpoint(dentry) || atomic_read(&inode->i_writecount) < 0 ||
	    (flags & LOOKUP_CREATE && directory->i_mode & S_ISVTX))
		return false;
	return !cmpxchg(&dentry->d_fsdata, NULL, current);
}

void p9rdma_note_renaming(struct dentry *dentry, bool is_renaming)
{
	WRITE_ONCE(dentry->d_time,
		   raw_seqcount_begin(&dentry->d_seq) + is_renaming);
}

/*
 * The server then knows it by the new name before the VFS does. To drop it for that
 * would take it from under its users, and unmount what is on it.
 */
static bool is_being_renamed(const struct dentry *dentry, unsigned int seq)
{
	return (int)(READ_ONCE(dentry->d_time) - seq) > 0 &&
	       !d_unhashed(dentry);
}

static noinline int check_name(struct dentry *dentry, struct inode *directory)
{
	struct inode *inode = d_inode(dentry);
	struct name_snapshot name;
	struct p9rdma_entry entry;
	struct p9rdma_ask ask;
	int err;

	take_dentry_name_snapshot(&name, dentry);
	err = p9rdma_ask(&ask, directory, NULL, p9rdma_fs_lookup,
			 p9rdma_name(&name.name), &entry);
	release_dentry_name_snapshot(&name);
	if (err)
		return err == -ENOENT || err == -ESTALE ? 0 : err;
	if (!p9rdma_is_entry(inode, &entry))
		return 0;
	p9rdma_note_status(inode, &entry.status, ask.stamp);
	return 1;
}

static int p9rdma_revalidate(COMPAT_REVALIDATE_PARAMETERS(dentry),
			     unsigned int flags)
{
	struct dentry *parent;
	unsigned int seq;
	int valid = 1;

	if (flags & LOOKUP_RCU)
		return -ECHILD;
	if (d_really_is_negative(dentry))
		return 0;
	seq = raw_seqcount_begin(&dentry->d_seq);
	parent = dget_parent(dentry);
	/* An open that failed early has left its mark. */
	p9rdma_take_deferred_check(dentry);
	if (!defer_check(dentry, d_inode(parent), flags)) {
		valid = check_name(dentry, d_inode(parent)) ?:
				is_being_renamed(dentry, seq);
		if (valid > 0)
			cmpxchg(&dentry->d_fsdata, DOUBTED, NULL);
	}
	dput(parent);
	return valid;
}

static int init_dentry(struct dentry *dentry)
{
	dentry->d_time = 0;
	return 0;
}

/* That a name was absent says nothing of the next call. */
static int should_delete(const struct dentry *dentry)
{
	return d_really_is_negative(dentry);
}

const struct dentry_operations p9rdma_dentry_ops = {
	.d_revalidate = p9rdma_revalidate,
	.d_init = init_dentry,
	.d_delete = should_delete,
};
