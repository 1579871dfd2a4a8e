// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/* Since Linux 6.5, a splice reads into pages, and no iterator is a pipe. */
#include <linux/fs.h>

void *probe(void);
void *probe(void)
{
	return copy_splice_read;
}
