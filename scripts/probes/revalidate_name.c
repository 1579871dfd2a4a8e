// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/* Since Linux 6.14, d_revalidate() is given the directory and the name. */
#include <linux/dcache.h>

int probe(const struct dentry_operations *ops);
int probe(const struct dentry_operations *ops)
{
	return ops->d_revalidate(NULL, NULL, NULL, 0);
}
