// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/* The operations of inodes, and among them those that find or change a name. */
#include <linux/fs_struct.h>
#include <linux/namei.h>

#include "fs.h"

static struct p9rdma_link link_of(struct inode *directory,
				  const struct dentry *dentry,
				  struct inode *file)
{
	return (struct p9rdma_link){ &p9rdma_i(directory)->handle,
				     p9rdma_name(&dentry->d_name),
				     file ? &p9rdma_i(file)->handle : NULL };
}

/*
 * Returns as d_splice_alias() does. If another client has moved a directory, that
 * cannot move its dentry to match during any rename. The new name then gets a new
 * inode, and the old one goes on serving its users.
 */
static struct dentry *instantiate(struct dentry *dentry,
				  const struct p9rdma_entry *entry, u64 stamp)
{
	struct dentry *alias;

	if (!d_in_lookup(dentry))
		d_drop(dentry);
	do {
		struct inode *inode = p9rdma_iget(dentry->d_sb, entry, stamp);

		if (IS_ERR(inode))
			return ERR_CAST(inode);
		ihold(inode);
		alias = d_splice_alias(inode, dentry);
		if (alias == ERR_PTR(-ESTALE)) {
			remove_inode_hash(inode);
			p9rdma_drop_delegation(inode);
		}
		iput(inode);
	} while (alias == ERR_PTR(-ESTALE));
	return alias;
}

static noinline struct dentry *ask_for_name(struct inode *directory,
					    struct dentry *dentry)
{
	struct p9rdma_entry entry;
	struct p9rdma_ask ask;
	const int err = p9rdma_ask(&ask, directory, NULL, p9rdma_fs_lookup,
				   p9rdma_name(&dentry->d_name), &entry);

	if (err == -ENOENT)
		return d_splice_alias(NULL, dentry);
	return err ? ERR_PTR(err) : instantiate(dentry, &entry, ask.stamp);
}

static bool is_searchable(struct inode *directory)
{
	return p9rdma_allowed_since(directory, MAY_EXEC) ||
	       p9rdma_ask_for_delegation(directory, MAY_EXEC);
}

static struct dentry *p9rdma_lookup(struct inode *directory,
				    struct dentry *dentry, unsigned int flags)
{
	struct dentry *alias = ERR_PTR(-ESTALE);
	struct inode *listed = NULL;
	bool is_cached;
	u64 stamp;

	if (dentry->d_name.len > P9RDMA_MAX_NAME)
		return ERR_PTR(-ENAMETOOLONG);
	is_cached = !(flags & LOOKUP_REVAL) && is_searchable(directory);
	stamp = p9rdma_stamp(dentry->d_sb);
	if (is_cached)
		listed = p9rdma_find_listed(directory, &dentry->d_name);
	if (listed)
		alias = d_splice_alias(IS_ERR(listed) ? NULL : listed, dentry);
	if (alias == ERR_PTR(-ESTALE))
		alias = ask_for_name(directory, dentry);
	if (!IS_ERR(alias))
		p9rdma_trust_name(directory, alias ?: dentry, stamp, false);
	return alias;
}

/* The VFS opens what the server has not, and follows a symbolic link. */
static int finish_opening(struct inode *directory, struct dentry *dentry,
			  struct file *file,
			  const struct p9rdma_opening *opening, u64 stamp)
{
	struct dentry *alias = instantiate(dentry, &opening->entry, stamp);
	int err;

	if (IS_ERR(alias))
		return PTR_ERR(alias);
	p9rdma_trust_name(directory, alias ?: dentry, stamp,
			  opening->flags & P9RDMA_OPEN_CREATE);
	if (!p9rdma_f(file))
		return finish_no_open(file, alias);
	if (opening->was_created)
		file->f_mode |= FMODE_CREATED;
	err = finish_open(file, alias ?: dentry, NULL);
	dput(alias);
	return err;
}

static noinline int open_by_name(struct inode *directory, struct dentry *dentry,
				 struct file *file, unsigned int flags,
				 umode_t mode)
{
	struct p9rdma_opening opening = {
		.name = p9rdma_name(&dentry->d_name),
		.flags = p9rdma_open_flags(flags),
		.mode = mode & S_IALLUGO,
		.umask = flags & O_CREAT ? current_umask() : 0,
	};
	u64 stamp;
	int err;

	if (dentry->d_name.len > P9RDMA_MAX_NAME)
		return -ENAMETOOLONG;
	if (flags & O_CREAT) {
		opening.flags |= P9RDMA_OPEN_CREATE |
				 (flags & O_EXCL ? P9RDMA_OPEN_EXCLUSIVE : 0);
		p9rdma_begin_name_change(directory, dentry);
	}
	err = p9rdma_open_on_server(directory, file, &opening, &stamp);
	if (flags & O_CREAT)
		p9rdma_end_own_change(directory, false, NULL, 0);
	if (!err)
		err = finish_opening(directory, dentry, file, &opening, stamp);
	if (err && !(file->f_mode & FMODE_OPENED))
		p9rdma_close_on_server(directory, file);
	return err;
}

/* A file that is only read is likely to need no fid, if its directory is delegated. */
static int p9rdma_atomic_open(struct inode *directory, struct dentry *dentry,
			      struct file *file, unsigned int flags,
			      umode_t mode)
{
	struct dentry *alias;

	if (flags & (O_CREAT | O_ACCMODE) || !d_in_lookup(dentry) ||
	    !is_searchable(directory))
		return open_by_name(directory, dentry, file, flags, mode);
	alias = p9rdma_lookup(directory, dentry, 0);
	return IS_ERR(alias) ? PTR_ERR(alias) : finish_no_open(file, alias);
}

static int p9rdma_tmpfile(COMPAT_IDMAP *idmap, struct inode *directory,
			  struct file *file, umode_t mode)
{
	struct p9rdma_opening opening = {
		.flags = p9rdma_open_flags(file->f_flags & ~O_DIRECTORY) |
			 P9RDMA_OPEN_TEMPORARY,
		.mode = mode & S_IALLUGO,
		.umask = current_umask(),
	};
	struct inode *inode;
	u64 stamp;
	int err = p9rdma_open_on_server(directory, file, &opening, &stamp);

	if (err)
		return err;
	opening.entry.status.links = 1; /* which d_tmpfile() takes away */
	inode = p9rdma_iget(directory->i_sb, &opening.entry, stamp);
	err = PTR_ERR_OR_ZERO(inode);
	if (!err && !inode->i_nlink) {
		iput(inode); /* the server has given an old file for a new one */
		err = -EIO;
	}
	if (!err) {
		d_tmpfile(file, inode);
		err = finish_open_simple(file, 0);
	}
	if (err && !(file->f_mode & FMODE_OPENED))
		p9rdma_close_on_server(directory, file);
	return err;
}

/* Returns as d_splice_alias() does. */
static struct dentry *make(struct inode *directory, struct dentry *dentry,
			   umode_t mode, dev_t device, const char *target)
{
	const struct p9rdma_new_file file = {
		.target = { (const u8 *)target, target ? strlen(target) : 0 },
		.mode = mode,
		.umask = current_umask(),
		.major = MAJOR(device),
		.minor = MINOR(device),
	};
	struct p9rdma_entry entry;
	struct p9rdma_ask ask;
	struct dentry *alias;
	int err;

	p9rdma_begin_name_change(directory, dentry);
	err = p9rdma_ask(&ask, directory, NULL, p9rdma_fs_make,
			 p9rdma_name(&dentry->d_name), &file, &entry);
	p9rdma_end_own_change(directory, false, NULL, 0);
	alias = err ? ERR_PTR(err) : instantiate(dentry, &entry, ask.stamp);
	if (alias)
		return alias;
	p9rdma_trust_name(directory, dentry, ask.stamp, true);
	if (S_ISDIR(mode) && entry.status.delegation)
		p9rdma_note_empty(d_inode(dentry), ask.stamp);
	return NULL;
}

/* Only a directory can have an alias, so the others have no dentry to put. */
static int p9rdma_mknod(COMPAT_IDMAP *idmap, struct inode *directory,
			struct dentry *dentry, umode_t mode, dev_t device)
{
	return PTR_ERR_OR_ZERO(make(directory, dentry, mode, device, NULL));
}

static int p9rdma_make_file(COMPAT_IDMAP *idmap, struct inode *directory,
			    struct dentry *dentry,
			    COMPAT_CREATE_PARAMETERS(mode))
{
	return p9rdma_mknod(idmap, directory, dentry, mode | S_IFREG, 0);
}

static int p9rdma_symlink(COMPAT_IDMAP *idmap, struct inode *directory,
			  struct dentry *dentry, const char *target)
{
	return PTR_ERR_OR_ZERO(
		make(directory, dentry, S_IFLNK | 0777, 0, target));
}

static COMPAT_MKDIR_RESULT p9rdma_mkdir(COMPAT_IDMAP *idmap,
					struct inode *directory,
					struct dentry *dentry, umode_t mode)
{
	return compat_mkdir_result(
		make(directory, dentry, mode | S_IFDIR, 0, NULL));
}

static int p9rdma_make_link(struct dentry *old, struct inode *directory,
			    struct dentry *dentry)
{
	struct inode *inode = d_inode(old);
	const struct p9rdma_link new = link_of(directory, dentry, inode);
	struct p9rdma_status status;
	struct p9rdma_ask ask;
	int err;

	p9rdma_begin_name_change(directory, dentry);
	p9rdma_begin_own_change(inode, false);
	err = p9rdma_ask(&ask, inode, NULL, p9rdma_fs_link, &new, &status);
	p9rdma_end_own_change(inode, false, err ? NULL : &status, ask.stamp);
	p9rdma_end_own_change(directory, false, NULL, 0);
	if (err)
		return err;
	ihold(inode);
	d_instantiate(dentry, inode);
	p9rdma_trust_name(directory, dentry, ask.stamp, true);
	return 0;
}

/* Around a request that takes the name from its file, if it has one. */
static void begin_unnaming(struct inode *directory, struct dentry *dentry,
			   bool removes)
{
	p9rdma_begin_name_change(directory, dentry);
	if (d_really_is_positive(dentry))
		p9rdma_begin_own_change(d_inode(dentry), removes);
}

static void end_unnaming(struct inode *directory, struct dentry *dentry,
			 bool removes)
{
	if (d_really_is_positive(dentry))
		p9rdma_end_own_change(d_inode(dentry), removes, NULL, 0);
	p9rdma_end_own_change(directory, false, NULL, 0);
}

static int p9rdma_remove(struct inode *directory, struct dentry *dentry)
{
	struct inode *inode = d_inode(dentry);
	const struct p9rdma_link old = link_of(directory, dentry, inode);
	struct p9rdma_ask ask;
	int err;

	begin_unnaming(directory, dentry, true);
	err = p9rdma_ask(&ask, directory, NULL, p9rdma_fs_unlink, &old,
			 d_is_dir(dentry));
	end_unnaming(directory, dentry, true);
	if (!err)
		p9rdma_note_unlinked(inode);
	return err;
}

static int p9rdma_rename(COMPAT_IDMAP *idmap, struct inode *old_directory,
			 struct dentry *old, struct inode *new_directory,
			 struct dentry *new, unsigned int flags)
{
	const struct p9rdma_link from =
		link_of(old_directory, old, d_inode(old));
	const struct p9rdma_link to = link_of(new_directory, new, d_inode(new));
	const bool exchanges = flags & RENAME_EXCHANGE;
	struct p9rdma_ask ask;
	int err;

	p9rdma_note_renaming(old, true);
	p9rdma_note_renaming(new, exchanges);
	begin_unnaming(old_directory, old, false);
	begin_unnaming(new_directory, new, !exchanges);
	err = p9rdma_ask(&ask, old_directory, NULL, p9rdma_fs_rename, &from,
			 &to, flags);
	end_unnaming(new_directory, new, !exchanges);
	end_unnaming(old_directory, old, false);
	if (err) {
		p9rdma_note_renaming(old, false);
		p9rdma_note_renaming(new, false);
	} else if (d_really_is_positive(new) && !exchanges) {
		p9rdma_note_unlinked(d_inode(new));
	}
	return err;
}

/* A link's target never changes, and the VFS takes it from i_link from then on. */
static const char *p9rdma_get_link(struct dentry *dentry, struct inode *inode,
				   struct delayed_call *done)
{
	struct p9rdma_ask ask;
	char *target;
	int err;

	if (!dentry)
		return ERR_PTR(-ECHILD);
	err = p9rdma_ask(&ask, inode, NULL, p9rdma_fs_readlink, &target);
	if (err)
		return ERR_PTR(err);
	if (cmpxchg_release(&inode->i_link, NULL, target))
		set_delayed_call(done, kfree_link, target);
	return target;
}

#define ATTRIBUTE_OPERATIONS                                        \
	.permission = p9rdma_permission, .getattr = p9rdma_getattr, \
	.setattr = p9rdma_setattr, .listxattr = p9rdma_listxattr

const struct inode_operations p9rdma_dir_iops = {
	ATTRIBUTE_OPERATIONS,
	.get_acl = p9rdma_get_acl,
	.set_acl = p9rdma_set_acl,
	.lookup = p9rdma_lookup,
	.atomic_open = p9rdma_atomic_open,
	.tmpfile = p9rdma_tmpfile,
	.create = p9rdma_make_file,
	.mknod = p9rdma_mknod,
	.symlink = p9rdma_symlink,
	.mkdir = p9rdma_mkdir,
	.link = p9rdma_make_link,
	.unlink = p9rdma_remove,
	.rmdir = p9rdma_remove,
	.rename = p9rdma_rename,
};

const struct inode_operations p9rdma_file_iops = {
	ATTRIBUTE_OPERATIONS,
	.get_acl = p9rdma_get_acl,
	.set_acl = p9rdma_set_acl,
};

const struct inode_operations p9rdma_symlink_iops = {
	ATTRIBUTE_OPERATIONS,
	.get_link = p9rdma_get_link,
};
