// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/* Since Linux 6.8, a copy through the kernel's memory has that name. */
#include <linux/fs.h>
#include <linux/splice.h>

void *probe(void);
void *probe(void)
{
	return splice_file_range;
}
