// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/* Extended attributes, and the ACLs that are kept in them. Only their lack is cached. */
#include <linux/xattr.h>

#include "fs.h"

static struct p9rdma_text text_of(const char *name)
{
	return (struct p9rdma_text){ (const u8 *)name, strlen(name) };
}

/* Or else the server may have another error for it. The list has no name. */
static bool can_be_missing(const char *name)
{
	return !*name || str_has_prefix(name, XATTR_SECURITY_PREFIX) ||
	       !strcmp(name, XATTR_NAME_POSIX_ACL_ACCESS) ||
	       !strcmp(name, XATTR_NAME_POSIX_ACL_DEFAULT);
}

static int fetch(struct inode *inode, const char *name, void *value,
		 size_t size)
{
	struct p9rdma_buffer buffer;
	struct p9rdma_ask ask;

	if (p9rdma_lacks_xattrs(inode) && can_be_missing(name)) {
		p9rdma_count_hit(inode);
		return *name ? -ENODATA : 0;
	}
	size = min_t(size_t, size, P9RDMA_MAX_XATTR);
	return p9rdma_ask(&ask, inode, NULL, p9rdma_fs_getxattr, text_of(name),
			  p9rdma_use_buffer(&buffer, value, size, READ), size);
}

/* With no @value, it is removed. */
static int store(struct inode *inode, const char *name, const void *value,
		 size_t size, int flags)
{
	struct p9rdma_buffer buffer;
	struct p9rdma_ask ask;
	int err;

	p9rdma_begin_own_change(inode, true);
	err = p9rdma_ask(
		&ask, inode, NULL, p9rdma_fs_setxattr, text_of(name),
		value ? p9rdma_use_buffer(&buffer, value, size, WRITE) : NULL,
		size, flags);
	p9rdma_end_own_change(inode, true, NULL, 0);
	return err;
}

/*
 * A label means something only under the server's policy. ls asks for it file by
 * file, until it is told that there is no such thing.
 */
static bool is_label(const char *name)
{
	return !strcmp(name, XATTR_NAME_SELINUX);
}

/* Returns the new length. */
static int remove_label(char *names, int length)
{
	for (char *name = names, *next; name < names + length; name = next) {
		next = name + strlen(name) + 1;
		if (is_label(name)) {
			memmove(name, next, names + length - next);
			return length - (next - name);
		}
	}
	return length;
}

static int get_xattr(const struct xattr_handler *handler, struct dentry *dentry,
		     struct inode *inode, const char *name, void *value,
		     size_t size)
{
	return is_label(name) ? -EOPNOTSUPP : fetch(inode, name, value, size);
}

static int set_xattr(const struct xattr_handler *handler, COMPAT_IDMAP *idmap,
		     struct dentry *dentry, struct inode *inode,
		     const char *name, const void *value, size_t size,
		     int flags)
{
	return is_label(name) ? -EOPNOTSUPP :
				store(inode, name, value, size, flags);
}

static const struct xattr_handler any_name = {
	.prefix = "",
	.get = get_xattr,
	.set = set_xattr,
};

/* clang-format off */
const struct xattr_handler *p9rdma_xattr_handlers[] = {
	COMPAT_ACL_HANDLERS
	&any_name,
	NULL
};

/* clang-format on */

ssize_t p9rdma_listxattr(struct dentry *dentry, char *names, size_t size)
{
	int length;

	if (!dentry->d_sb->s_xattr)
		return -EOPNOTSUPP;
	length = fetch(d_inode(dentry), "", names, size);
	if (length <= 0 || !size)
		return length;
	return names[length - 1] ? -EIO : remove_label(names, length);
}

static const char *acl_name(int type)
{
	return type == ACL_TYPE_ACCESS ? XATTR_NAME_POSIX_ACL_ACCESS :
					 XATTR_NAME_POSIX_ACL_DEFAULT;
}

static struct posix_acl *fetch_acl(struct inode *inode, int type, size_t size)
{
	void *value = kvmalloc(size, GFP_KERNEL);
	const int length = value ? fetch(inode, acl_name(type), value, size) :
				   -ENOMEM;
	struct posix_acl *acl = NULL;

	if (length > 0)
		acl = posix_acl_from_xattr(&init_user_ns, value, length);
	else if (length && length != -ENODATA)
		acl = ERR_PTR(length);
	kvfree(value);
	return acl;
}

struct posix_acl *p9rdma_get_acl(COMPAT_GET_ACL_PARAMETERS(file, type))
{
	struct inode *inode = compat_acl_inode(file);
	struct posix_acl *acl = fetch_acl(inode, type, 1024);

	return acl == ERR_PTR(-ERANGE) ?
		       fetch_acl(inode, type, P9RDMA_MAX_XATTR) :
		       acl;
}

/* cp gives each file an ACL that is no more than a mode, which can be gathered. */
static bool is_only_mode(struct inode *inode, const struct posix_acl *acl,
			 umode_t *mode)
{
	*mode = READ_ONCE(inode->i_mode);
	return S_ISREG(*mode) && !(*mode & (S_ISUID | S_ISGID | S_ISVTX)) &&
	       p9rdma_lacks_xattrs(inode) && !posix_acl_equiv_mode(acl, mode);
}

/* The server changes the mode to match. */
int p9rdma_set_acl(COMPAT_IDMAP *idmap, COMPAT_ACL_FILE *file,
		   struct posix_acl *acl, int type)
{
	struct iattr attr = { .ia_valid = ATTR_MODE };
	struct p9rdma_status status;
	size_t size = 0;
	void *value;
	int err;

	if (acl && type == ACL_TYPE_ACCESS &&
	    is_only_mode(compat_acl_inode(file), acl, &attr.ia_mode))
		return p9rdma_send_changes(compat_acl_inode(file), &attr,
					   &status);
	value = acl ? compat_acl_to_xattr(acl, &size) : NULL;
	if (acl && !value)
		return -ENOMEM;
	err = store(compat_acl_inode(file), acl_name(type), value, size, 0);
	kfree(value);
	return !acl && err == -ENODATA ? 0 : err;
}
