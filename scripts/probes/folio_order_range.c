// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/* Since Linux 6.12, a file system can limit the size of its large folios. */
#include <linux/pagemap.h>

void *probe(void);
void *probe(void)
{
	return mapping_set_folio_order_range;
}
