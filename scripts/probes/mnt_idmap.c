// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/* Since Linux 6.3, inode operations take an idmap, and no user namespace. */
#include <linux/fs.h>

int probe(const struct inode_operations *ops, struct mnt_idmap *idmap);
int probe(const struct inode_operations *ops, struct mnt_idmap *idmap)
{
	return ops->permission(idmap, NULL, 0);
}
