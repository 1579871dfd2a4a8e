// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/* Since Linux 6.10, a module can loop over the folios to write back. */
#include <linux/writeback.h>

void *probe(void);
void *probe(void)
{
	return writeback_iter;
}
