// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/*
 * A lock is the server's to grant, and the VFS then has it too. This machine's own
 * tasks wait for each other in the VFS, which also finds their deadlocks.
 */
#include <linux/completion.h>

#include <compat/filelock.h>

#include "fs.h"

struct waiter {
	struct p9rdma_lock_waiter engine;
	struct completion woken;
};

void p9rdma_wake_lock_waiter(struct p9rdma_lock_waiter *waiter)
{
	complete(&container_of(waiter, struct waiter, engine)->woken);
}

static struct p9rdma_lock describe(const struct file_lock *lock)
{
	const unsigned char type = compat_lock_type(lock);

	return (struct p9rdma_lock){
		.first = lock->fl_start,
		.last = lock->fl_end,
		.owner = compat_lock_owner(lock),
		.type = type == F_RDLCK ? P9RDMA_SHARED :
			type == F_WRLCK ? P9RDMA_EXCLUSIVE :
					  P9RDMA_UNLOCKED,
		.is_flock = compat_lock_flags(lock) & FL_FLOCK,
	};
}

static int lock_here(struct file *file, struct file_lock *lock,
		     unsigned int set, unsigned int clear)
{
	const unsigned int flags = compat_lock_flags(lock);
	int err;

	compat_lock_flags(lock) = (flags | set) & ~clear;
	err = locks_lock_file_wait(file, lock);
	compat_lock_flags(lock) = flags;
	return err;
}

/* With the lock_mutex. An unlock holds here whatever the server says. */
static int change(struct file *file, struct file_lock *lock,
		  struct p9rdma_lock_waiter *waiter)
{
	const struct p9rdma_lock wanted = describe(lock);
	struct p9rdma_open *open = p9rdma_f(file);
	struct p9rdma_ask ask;
	int err = p9rdma_ask(&ask, file_inode(file), open, p9rdma_fs_lock,
			     &wanted, waiter);

	if (err && wanted.type != P9RDMA_UNLOCKED)
		return err;
	if (wanted.is_flock)
		open->flock_type = compat_lock_type(lock);
	return lock_here(file, lock, 0, FL_SLEEP) ? -ENOLCK : err;
}

static int unlock(struct file *file, struct file_lock *lock)
{
	struct mutex *mutex = &p9rdma_i(file_inode(file))->lock_mutex;
	const unsigned char type = compat_lock_type(lock);
	int err;

	compat_lock_type(lock) = F_UNLCK;
	mutex_lock(mutex);
	err = change(file, lock, NULL);
	mutex_unlock(mutex);
	compat_lock_type(lock) = type;
	return err;
}

/* Returns 1 if it may now be free. */
static int try_lock(struct file *file, struct file_lock *lock)
{
	const bool waits = compat_lock_flags(lock) & FL_SLEEP;
	struct inode *inode = file_inode(file);
	struct waiter waiter;
	struct p9rdma_ask ask;
	int err = lock_here(file, lock, FL_ACCESS, 0);

	if (err)
		return err;
	init_completion(&waiter.woken);
	if (mutex_lock_killable(&p9rdma_i(inode)->lock_mutex))
		return -EINTR;
	err = change(file, lock, waits ? &waiter.engine : NULL);
	mutex_unlock(&p9rdma_i(inode)->lock_mutex);
	if (err != -EAGAIN || !waits)
		return err;
	err = wait_for_completion_interruptible(&waiter.woken);
	return p9rdma_ask(&ask, inode, NULL, p9rdma_fs_stop_waiting, &waiter.engine) ?:
		       err ?:
			     1;
}

static int take_lock(struct file *file, struct file_lock *lock)
{
	struct p9rdma_open *open = p9rdma_f(file);
	int err = 0;

	/* Or two that shared an flock() could each wait for the other. */
	if (compat_lock_flags(lock) & FL_FLOCK &&
	    open->flock_type != compat_lock_type(lock))
		err = unlock(file, lock);
	if (err)
		return err;
	do
		err = signal_pending(current) && err ? -ERESTARTSYS :
						       try_lock(file, lock);
	while (err > 0);
	if (!err)
		p9rdma_update_mapping(file_inode(file), open, NULL);
	return err;
}

/* Of another client's lock, no process is known. */
static int test_lock(struct file *file, struct file_lock *lock)
{
	struct p9rdma_lock found = describe(lock);
	struct p9rdma_ask ask;
	int err;

	posix_test_lock(file, lock);
	if (compat_lock_type(lock) != F_UNLCK || found.type == P9RDMA_UNLOCKED)
		return 0;
	err = p9rdma_ask(&ask, file_inode(file), p9rdma_f(file),
			 p9rdma_fs_test_lock, &found);
	if (err || found.type == P9RDMA_UNLOCKED)
		return err;
	compat_lock_type(lock) = found.type == P9RDMA_SHARED ? F_RDLCK :
							       F_WRLCK;
	compat_lock_pid(lock) = 0;
	lock->fl_start = found.first;
	lock->fl_end = found.last;
	return 0;
}

int p9rdma_lock(struct file *file, int cmd, struct file_lock *lock)
{
	if (cmd == F_CANCELLK)
		return 0;
	if (IS_GETLK(cmd) || cmd == F_OFD_GETLK)
		return test_lock(file, lock);
	/* A lock of another type can let others in, as an unlock does. */
	p9rdma_flush_pages(file_inode(file), 0, LLONG_MAX);
	return compat_lock_type(lock) == F_UNLCK ? unlock(file, lock) :
						   take_lock(file, lock);
}
