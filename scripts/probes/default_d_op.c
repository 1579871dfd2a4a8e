// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/* Since Linux 6.17, a function sets the operations of new dentries. */
#include <linux/dcache.h>

void *probe(void);
void *probe(void)
{
	return set_default_d_op;
}
