// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/* Linux 7.3 no longer tells create() whether it must be exclusive. */
#include <linux/fs.h>

int probe(const struct inode_operations *ops);
int probe(const struct inode_operations *ops)
{
	return ops->create(NULL, NULL, NULL, 0, true);
}
