// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/* Since Linux 6.15, mkdir() returns a dentry. */
#include <linux/fs.h>

bool probe(const struct inode_operations *ops);
bool probe(const struct inode_operations *ops)
{
	return ops->mkdir(NULL, NULL, NULL, 0)->d_inode;
}
