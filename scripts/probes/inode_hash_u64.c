// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/* In Linux 7.3, the hash value of an inode has 64 bits on every machine. */
#include <linux/fs.h>

struct inode *probe(int (*match)(struct inode *, u64, void *));
struct inode *probe(int (*match)(struct inode *, u64, void *))
{
	return find_inode_nowait(NULL, 0, match, NULL);
}
