// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/* Showing and changing a file's attributes, and the permissions that they give. */
#include <linux/cred.h>
#include <linux/pagemap.h>
#include <linux/sizes.h>

#include "fs.h"

/* Its reply may have a delegation. */
static int check_access(struct inode *inode, int wanted,
			struct p9rdma_status *status)
{
	struct p9rdma_ask ask;
	const int err =
		p9rdma_ask(&ask, inode, NULL, p9rdma_fs_access, wanted, status);

	if (!err)
		p9rdma_note_status(inode, status, ask.stamp);
	return err;
}

bool p9rdma_ask_for_delegation(struct inode *inode, int wanted)
{
	struct p9rdma_status status;

	return p9rdma_should_ask_for_delegation(inode) &&
	       !check_access(inode, wanted, &status) &&
	       p9rdma_allowed_since(inode, wanted);
}

/* It was removed before we could open it there, so its pages are all that is left. */
static void note_gone(struct inode *inode, struct p9rdma_status *status)
{
	struct p9rdma_inode *ours = p9rdma_i(inode);

	mapping_set_unevictable(inode->i_mapping);
	spin_lock(&inode->i_lock);
	WRITE_ONCE(ours->is_gone, true);
	clear_nlink(inode);
	ours->status.links = 0;
	*status = ours->status;
	spin_unlock(&inode->i_lock);
}

static int ask_for_status(struct inode *inode, struct p9rdma_open *open,
			  struct p9rdma_status *status)
{
	struct p9rdma_inode *ours = p9rdma_i(inode);
	struct p9rdma_ask ask;
	int err;

	if (!READ_ONCE(ours->delegation.changes) && !p9rdma_held_since(inode) &&
	    p9rdma_should_ask_for_delegation(inode)) {
		err = check_access(inode, 0, status);
	} else {
		err = p9rdma_ask(&ask, inode, open, p9rdma_fs_getattr, status);
		if (!err)
			p9rdma_note_status(inode, status, ask.stamp);
	}
	if (err != -ESTALE || !atomic_read(&ours->deferred_opens))
		return err;
	note_gone(inode, status);
	return 0;
}

int p9rdma_fetch_status(struct inode *inode, struct p9rdma_open *open,
			struct p9rdma_status *status)
{
	bool is_cached = p9rdma_has_lease(inode);

	if (is_cached) {
		spin_lock(&inode->i_lock);
		is_cached = p9rdma_has_status(inode);
		*status = p9rdma_i(inode)->status;
		spin_unlock(&inode->i_lock);
	}
	if (!is_cached)
		return ask_for_status(inode, open, status);
	p9rdma_count_hit(inode);
	return 0;
}

/* By the mode that was last seen, and with no regard to ACLs. */
static bool seems_allowed(const struct inode *inode, int wanted)
{
	const umode_t mode = READ_ONCE(inode->i_mode);
	const kuid_t user = current_fsuid();
	const bool is_owner = uid_eq(user, inode->i_uid);

	if (uid_eq(user, GLOBAL_ROOT_UID))
		return true;
	/* The VFS is about to judge by this bit, which must not be stale. */
	if (mode & S_ISVTX && wanted & MAY_WRITE && !is_owner)
		return false;
	return !(wanted & ~(mode >> (is_owner		      ? 6 :
				     in_group_p(inode->i_gid) ? 3 :
								0)));
}

/*
 * The server checks each request. So where one is sure to follow, it is asked first
 * only if that would keep a refusal ahead of the VFS's other errors.
 */
static bool must_ask(const struct inode *inode, int mask)
{
	const bool is_directory = S_ISDIR(inode->i_mode);

	if (!(mask & 7))
		return false;
	if (mask & MAY_OPEN)
		return !is_directory && !S_ISREG(inode->i_mode);
	return !is_directory || mask & (MAY_READ | MAY_ACCESS | MAY_CHDIR) ||
	       !seems_allowed(inode, mask & 7);
}

int p9rdma_permission(COMPAT_IDMAP *idmap, struct inode *inode, int mask)
{
	struct p9rdma_status status;

	if (!must_ask(inode, mask))
		return 0;
	if (p9rdma_allowed_since(inode, mask & 7)) {
		p9rdma_count_hit(inode);
		return 0;
	}
	return mask & MAY_NOT_BLOCK ? -ECHILD :
				      check_access(inode, mask & 7, &status);
}

/*
 * A file that has gone stays as it last was, if we removed it, or if the lookup
 * that led here has only just seen it.
 */
static bool use_last_status(struct inode *inode, struct p9rdma_status *status)
{
	struct p9rdma_inode *ours = p9rdma_i(inode);
	bool is_usable;

	spin_lock(&inode->i_lock);
	*status = ours->status;
	is_usable = !status->links || time_before(jiffies, ours->fetched + HZ);
	spin_unlock(&inode->i_lock);
	return is_usable;
}

static struct timespec64 to_timespec(struct p9rdma_timestamp time)
{
	return (struct timespec64){ time.seconds, time.nanoseconds };
}

static struct p9rdma_timestamp from_timespec(struct timespec64 time)
{
	return (struct p9rdma_timestamp){ time.tv_sec, time.tv_nsec };
}

static void fill_stat(struct kstat *stat, const struct inode *inode,
		      const struct p9rdma_status *status)
{
	stat->dev = inode->i_sb->s_dev;
	stat->ino = status->inode;
	stat->mode = (inode->i_mode & S_IFMT) | (status->mode & S_IALLUGO);
	stat->nlink = status->links;
	stat->uid = make_kuid(&init_user_ns, status->uid);
	stat->gid = make_kgid(&init_user_ns, status->gid);
	stat->rdev = inode->i_rdev;
	stat->size = status->size;
	stat->blocks = status->blocks;
	/* Programs size their buffers by this, and each call is a round trip. */
	stat->blksize = S_ISREG(inode->i_mode) ? SZ_128K : SZ_32K;
	stat->atime = to_timespec(status->atime);
	stat->mtime = to_timespec(status->mtime);
	stat->ctime = to_timespec(status->ctime);
	stat->btime = to_timespec(status->btime);
	if (status->has_btime)
		stat->result_mask |= STATX_BTIME;
	/* Any alignment will do, but programs give these to posix_memalign(). */
	if (S_ISREG(inode->i_mode)) {
		stat->result_mask |= STATX_DIOALIGN;
		stat->dio_mem_align = 512;
		stat->dio_offset_align = 512;
	}
}

int p9rdma_getattr(COMPAT_IDMAP *idmap, const struct path *path,
		   struct kstat *stat, u32 mask, unsigned int flags)
{
	const u32 constant = STATX_TYPE | STATX_INO | STATX_MNT_ID;
	struct inode *inode = d_inode(path->dentry);
	struct p9rdma_status status;
	int err = 0;

	if (flags & AT_STATX_DONT_SYNC ||
	    (!(mask & ~constant) && !(flags & AT_STATX_FORCE_SYNC))) {
		use_last_status(inode, &status);
	} else {
		p9rdma_flush_pages(inode, 0, LLONG_MAX);
		err = flags & AT_STATX_FORCE_SYNC ?
			      ask_for_status(inode, NULL, &status) :
			      p9rdma_fetch_status(inode, NULL, &status);
		if (!err)
			err = p9rdma_update_mapping(inode, NULL, &status);
		else if (err == -ESTALE && use_last_status(inode, &status))
			err = 0;
	}
	if (!err)
		fill_stat(stat, inode, &status);
	return err;
}

static u32 changes_in(const struct iattr *attr)
{
	static const struct {
		unsigned int theirs;
		u32 ours;
	} bits[] = {
		{ ATTR_MODE, P9RDMA_SET_MODE },
		{ ATTR_UID, P9RDMA_SET_UID },
		{ ATTR_GID, P9RDMA_SET_GID },
		{ ATTR_SIZE, P9RDMA_SET_SIZE },
		{ ATTR_ATIME, P9RDMA_SET_ATIME },
		{ ATTR_MTIME, P9RDMA_SET_MTIME },
		{ ATTR_ATIME_SET, P9RDMA_GIVEN_ATIME },
		{ ATTR_MTIME_SET, P9RDMA_GIVEN_MTIME },
	};
	unsigned int valid = attr->ia_valid;
	u32 changes = 0;

	/* These two only follow from the others, and the server sees to them. */
	if (valid & (ATTR_KILL_SUID | ATTR_KILL_SGID))
		valid &= ~ATTR_MODE;
	if (valid & ATTR_SIZE && !(valid & ATTR_MTIME_SET))
		valid &= ~ATTR_MTIME;
	for (size_t i = 0; i < ARRAY_SIZE(bits); i++)
		changes |= valid & bits[i].theirs ? bits[i].ours : 0;
	return changes ?: valid & ATTR_CTIME ? P9RDMA_SET_CTIME : 0;
}

int p9rdma_send_changes(struct inode *inode, const struct iattr *attr,
			struct p9rdma_status *status)
{
	const struct p9rdma_changes changes = {
		.valid = changes_in(attr),
		.size = attr->ia_valid & ATTR_SIZE ? attr->ia_size : 0,
		.mode = attr->ia_valid & ATTR_MODE ? attr->ia_mode : 0,
		.uid = attr->ia_valid & ATTR_UID ? __kuid_val(attr->ia_uid) : 0,
		.gid = attr->ia_valid & ATTR_GID ? __kgid_val(attr->ia_gid) : 0,
		.atime = from_timespec(attr->ia_atime),
		.mtime = from_timespec(attr->ia_mtime),
	};
	struct p9rdma_open *open =
		attr->ia_valid & ATTR_FILE ? p9rdma_f(attr->ia_file) : NULL;
	const bool drops = changes.valid &
			   (P9RDMA_SET_MODE | P9RDMA_SET_UID | P9RDMA_SET_GID);
	struct p9rdma_ask ask;
	int err;

	p9rdma_begin_own_change(inode, drops);
	err = p9rdma_ask(&ask, inode, open, p9rdma_fs_setattr, &changes,
			 status);
	p9rdma_end_own_change(inode, drops, err ? NULL : status, ask.stamp);
	return err;
}

int p9rdma_setattr(COMPAT_IDMAP *idmap, struct dentry *dentry,
		   struct iattr *attr)
{
	struct inode *inode = d_inode(dentry);
	struct p9rdma_status status;
	int err, is_mapped;

	if (!changes_in(attr))
		return 0;
	/* A later writeback would undo a time that is set. */
	p9rdma_flush_pages(inode, 0, LLONG_MAX);
	if (!(attr->ia_valid & ATTR_SIZE))
		return p9rdma_send_changes(inode, attr, &status);
	err = inode_newsize_ok(inode, attr->ia_size);
	if (err)
		return err;
	is_mapped = p9rdma_begin_change(inode, 0, LLONG_MAX);
	if (is_mapped < 0)
		return is_mapped;
	err = p9rdma_send_changes(inode, attr, &status);
	p9rdma_end_change(inode, NULL, is_mapped, err ? NULL : &status);
	return err;
}
