// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/* Since 6.7, the kernel allocates each shrinker. */
#include <linux/mm.h>

void *probe(void);
void *probe(void)
{
	return shrinker_alloc;
}
