// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/* Linux 7.3 gives no lease on a file that has no setlease(). */
#include <linux/fs.h>

void *probe(void);
void *probe(void)
{
	return simple_nosetlease;
}
