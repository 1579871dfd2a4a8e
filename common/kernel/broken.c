// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/* The hook for a broken invariant. Tests bring their own. */
#include <linux/bug.h>

#include <rdmaxx.h>

void rdmaxx_broken(const char *file, int line)
{
	WARN_ONCE(1, KBUILD_MODNAME ": broken invariant at %s:%d\n", file,
		  line);
}
