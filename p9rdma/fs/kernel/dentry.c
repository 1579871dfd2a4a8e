// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/*
 * A cached name is good for as long as its directory's delegation. Otherwise the server
 * is asked each time that it is used. That of a file which is about to be opened is
 * then checked by the request that opens it.
 *
 * d_fsdata is the task that has left that check to its open, or DOUBTED, or an odd
 * number that stands for the delegation.
 * d_time is one above what d_seq was when our last rename of it began.
 */
#include <linux/namei.h>

#include "fs.h"

#define DOUBTED ERR_PTR(-ESTALE)

/* The VFS makes a dentry negative only after its removal has ended here. */
static void *mark_for(const struct dentry *dentry, u64 held_since)
{
	return (void *)(unsigned long)(held_since << 2 |
				       !d_inode_rcu(dentry) << 1 | 1);
}

static bool is_delegation_mark(const void *mark)
{
	return (unsigned long)mark & 1;
}

/* Unless a task has left its own. */
static bool replace_mark(struct dentry *dentry, void *mark)
{
	void *old = READ_ONCE(dentry->d_fsdata);

	return (!old || is_delegation_mark(old)) &&
	       cmpxchg(&dentry->d_fsdata, old, mark) == old;
}

void p9rdma_trust_name(struct inode *directory, struct dentry *dentry,
		       u64 stamp, bool is_own)
{
	u64 since;

	if (!p9rdma_held_since(directory))
		return;
	spin_lock(&directory->i_lock);
	since = p9rdma_held_since(directory);
	if (since && since < stamp &&
	    (is_own || p9rdma_is_unchanged(directory, stamp)))
		replace_mark(dentry, mark_for(dentry, since));
	spin_unlock(&directory->i_lock);
}

void p9rdma_begin_name_change(struct inode *directory, struct dentry *dentry)
{
	p9rdma_begin_own_change(directory, false);
	spin_lock(&directory->i_lock);
	replace_mark(dentry, NULL);
	p9rdma_doubt_listed(directory, &dentry->d_name);
	spin_unlock(&directory->i_lock);
}

/* Also in an RCU walk. */
static bool is_trusted(const struct dentry *dentry)
{
	const void *mark = READ_ONCE(dentry->d_fsdata);
	const struct inode *directory;
	bool is_right;
	u64 since;

	if (!is_delegation_mark(mark))
		return false;
	rcu_read_lock();
	directory = d_inode_rcu(READ_ONCE(dentry->d_parent));
	since = directory ? p9rdma_allowed_since(directory, MAY_EXEC) : 0;
	is_right = since && mark == mark_for(dentry, since);
	if (is_right)
		p9rdma_count_hit(directory);
	rcu_read_unlock();
	return is_right;
}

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
	return replace_mark(dentry, current);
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

static noinline int ask_for_name(struct inode *inode, struct inode *directory,
				 const struct qstr *name)
{
	struct p9rdma_entry entry;
	struct p9rdma_ask ask;
	const int err = p9rdma_ask(&ask, directory, NULL, p9rdma_fs_lookup,
				   p9rdma_name(name), &entry);

	if (err)
		return err == -ENOENT || err == -ESTALE ? 0 : err;
	if (!p9rdma_is_entry(inode, &entry))
		return 0;
	p9rdma_note_status(inode, &entry.status, ask.stamp);
	return 1;
}

static noinline int check_name(struct dentry *dentry, struct inode *directory)
{
	const u64 stamp = p9rdma_stamp(dentry->d_sb);
	struct inode *inode = d_inode(dentry), *listed;
	struct name_snapshot name;
	int valid;

	take_dentry_name_snapshot(&name, dentry);
	listed = p9rdma_find_listed(directory, &name.name);
	valid = listed == inode ? 1 :
				  ask_for_name(inode, directory, &name.name);
	release_dentry_name_snapshot(&name);
	if (!IS_ERR_OR_NULL(listed))
		iput(listed);
	if (valid > 0)
		p9rdma_trust_name(directory, dentry, stamp, false);
	return valid;
}

static int p9rdma_revalidate(COMPAT_REVALIDATE_PARAMETERS(dentry),
			     unsigned int flags)
{
	struct dentry *parent;
	unsigned int seq;
	int valid = 1;

	if (!(flags & LOOKUP_REVAL) && is_trusted(dentry))
		return 1;
	if (flags & LOOKUP_RCU)
		return -ECHILD;
	if (d_really_is_negative(dentry))
		return 0;
	seq = raw_seqcount_begin(&dentry->d_seq);
	parent = dget_parent(dentry);
	/* An open that failed early has left its mark. */
	p9rdma_take_deferred_check(dentry);
	if (flags & LOOKUP_REVAL)
		p9rdma_drop_delegation(d_inode(parent));
	if (p9rdma_allowed_since(d_inode(parent), MAY_EXEC) ||
	    p9rdma_ask_for_delegation(d_inode(parent), MAY_EXEC) ||
	    !defer_check(dentry, d_inode(parent), flags)) {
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

/* Without a delegation, that a name was absent says nothing of the next call. */
static int should_delete(const struct dentry *dentry)
{
	return d_really_is_negative(dentry) &&
	       !is_delegation_mark(READ_ONCE(dentry->d_fsdata));
}

const struct dentry_operations p9rdma_dentry_ops = {
	.d_revalidate = p9rdma_revalidate,
	.d_init = init_dentry,
	.d_delete = should_delete,
};
