// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/* With the modes of a fid, 9P lost the fid that it had for writeback alone. */
#include <linux/module.h>
#include <net/9p/9p.h>

int probe(void);
int probe(void)
{
	return P9L_NOWRITECACHE;
}
