/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/* How the VFS differs between kernels. See scripts/probes/. */
#ifndef RDMAXX_COMPAT_VFS_H
#define RDMAXX_COMPAT_VFS_H

#include <linux/dcache.h>
#include <linux/fs.h>
#include <linux/rwsem.h>

/* The type of an inode's number and of its hash, which has become u64. */
#define COMPAT_INODE_NUMBER typeof_member(struct inode, i_ino)

#ifdef for_each_alias
#define compat_for_each_alias for_each_alias
#else
#define compat_for_each_alias(dentry, inode) \
	hlist_for_each_entry(dentry, &(inode)->i_dentry, d_u.d_alias)
#endif

/* NULL if it has none. Flags lie in the low bits. */
static inline struct task_struct *compat_rwsem_writer(struct rw_semaphore *sem)
{
#ifdef CONFIG_PREEMPT_RT
	const unsigned long owner =
		(unsigned long)READ_ONCE(sem->rwbase.rtmutex.owner);
#else
	const unsigned long owner = atomic_long_read(&sem->owner);
#endif

	/* The lowest marks a reader, or under PREEMPT_RT only a waiter. */
	if (owner & 1 && !IS_ENABLED(CONFIG_PREEMPT_RT))
		return NULL;
	return (struct task_struct *)(owner & ~7UL);
}

#endif /* RDMAXX_COMPAT_VFS_H */
