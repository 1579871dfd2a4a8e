/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/* How a file system's operations differ between kernels. See scripts/probes/. */
#ifndef RDMAXX_COMPAT_FS_H
#define RDMAXX_COMPAT_FS_H

#include <linux/dcache.h>
#include <linux/fs.h>
#include <linux/posix_acl_xattr.h>
#include <linux/slab.h>

#include "probes.h"

/* The first parameter of most inode operations. */
#if HAVE_MNT_IDMAP
#define COMPAT_IDMAP struct mnt_idmap
#else
#define COMPAT_IDMAP struct user_namespace
#endif

/* What follows the mode in create(). */
#if HAVE_CREATE_EXCL
#define COMPAT_CREATE_PARAMETERS(mode) umode_t mode, bool excl
#else
#define COMPAT_CREATE_PARAMETERS(mode) umode_t mode
#endif

/* What precedes the flags in d_revalidate(). */
#if HAVE_REVALIDATE_NAME
#define COMPAT_REVALIDATE_PARAMETERS(its_dentry) \
	struct inode *dir, const struct qstr *name, struct dentry *its_dentry
#else
#define COMPAT_REVALIDATE_PARAMETERS(its_dentry) struct dentry *its_dentry
#endif

/* The second parameter of what find_inode_nowait() calls. */
#if HAVE_INODE_HASH_U64
#define COMPAT_INODE_HASH u64
#else
#define COMPAT_INODE_HASH unsigned long
#endif

/* What mkdir() returns, for what d_splice_alias() did. */
#if HAVE_MKDIR_DENTRY

#define COMPAT_MKDIR_RESULT struct dentry *
#define compat_mkdir_result(alias) (alias)

#else

#define COMPAT_MKDIR_RESULT int

static inline int compat_mkdir_result(struct dentry *alias)
{
	if (IS_ERR(alias))
		return PTR_ERR(alias);
	dput(alias);
	return 0;
}

#endif

static inline void compat_set_d_op(struct super_block *sb,
				   const struct dentry_operations *ops)
{
#if HAVE_DEFAULT_D_OP
	set_default_d_op(sb, ops);
#else
	sb->s_d_op = ops;
#endif
}

/*
 * The parameters of get_acl(), and what set_acl() is given for its file. Before,
 * the kernel's own handlers of extended attributes called those two.
 */
#if HAVE_ACL_BY_DENTRY

#define COMPAT_GET_ACL_PARAMETERS(file, type) \
	typeof(COMPAT_IDMAP) *idmap, struct dentry *file, int type
#define COMPAT_ACL_FILE struct dentry
#define compat_acl_inode(file) d_inode(file)
#define COMPAT_ACL_HANDLERS

#else

#define COMPAT_GET_ACL_PARAMETERS(file, type) \
	struct inode *file, int type, bool rcu
#define COMPAT_ACL_FILE struct inode
#define compat_acl_inode(file) (file)
#define COMPAT_ACL_HANDLERS \
	&posix_acl_access_xattr_handler, &posix_acl_default_xattr_handler,

#endif

/* The value is for kfree(). NULL if there is no memory. */
static inline void *compat_acl_to_xattr(const struct posix_acl *acl,
					size_t *size)
{
#if HAVE_ACL_TO_XATTR_ALLOCATES
	return posix_acl_to_xattr(&init_user_ns, acl, size, GFP_KERNEL);
#else
	void *value;

	*size = posix_acl_xattr_size(acl->a_count);
	value = kmalloc(*size, GFP_KERNEL);
	if (value)
		posix_acl_to_xattr(&init_user_ns, acl, value, *size);
	return value;
#endif
}

#endif /* RDMAXX_COMPAT_FS_H */
