// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/* Until Linux 6.3, file locks had no header of their own. */
#include <linux/fs.h>

loff_t probe(struct file_lock *lock);
loff_t probe(struct file_lock *lock)
{
	return lock->fl_start;
}
