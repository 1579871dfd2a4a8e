// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/* Until a swap file had operations of its own, its mapping's did the I/O. */
#include <linux/fs.h>

void *probe(const struct address_space_operations *ops);
void *probe(const struct address_space_operations *ops)
{
	return ops->swap_rw;
}
