// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/* Since Linux 6.2, ACLs bypass the handlers of extended attributes. */
#include <linux/fs.h>

bool probe(const struct inode_operations *ops);
bool probe(const struct inode_operations *ops)
{
	return ops->get_inode_acl;
}
