/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/* How the VFS's locks differ between kernels. See scripts/probes/. */
#ifndef RDMAXX_COMPAT_FILELOCK_H
#define RDMAXX_COMPAT_FILELOCK_H

#include <linux/fs.h>

#include "probes.h"

#if HAVE_FILE_LOCK_IN_FS_H

static inline struct file_lock_context *compat_lock_context(struct inode *inode)
{
	/* Whoever takes an inode's first lock publishes this with a release. */
	return smp_load_acquire(&inode->i_flctx);
}

#else

#include <linux/filelock.h>

#define compat_lock_context locks_inode_context

#endif

/* It came in Linux 6.9, when the members that a lease has too were set apart. */
#ifdef for_each_file_lock

#define compat_for_each_lock for_each_file_lock
#define compat_lock_owner(lock) ((lock)->c.flc_owner)
#define compat_lock_type(lock) ((lock)->c.flc_type)
#define compat_lock_flags(lock) ((lock)->c.flc_flags)
#define compat_lock_pid(lock) ((lock)->c.flc_pid)

#else

#define compat_for_each_lock(lock, head) \
	list_for_each_entry(lock, head, fl_list)
#define compat_lock_owner(lock) ((lock)->fl_owner)
#define compat_lock_type(lock) ((lock)->fl_type)
#define compat_lock_flags(lock) ((lock)->fl_flags)
#define compat_lock_pid(lock) ((lock)->fl_pid)

#endif

/* The setlease() of a file system that has no leases. */
#if HAVE_NOSETLEASE
#define COMPAT_NO_LEASES simple_nosetlease
#else
#define COMPAT_NO_LEASES NULL
#endif

#endif /* RDMAXX_COMPAT_FILELOCK_H */
