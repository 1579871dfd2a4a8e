// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/* Since Linux 6.3, an iterator's pages can be had without a reference. */
#include <linux/uio.h>

void *probe(void);
void *probe(void)
{
	return iov_iter_extract_pages;
}
