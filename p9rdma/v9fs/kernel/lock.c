// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/* The locks that this machine's VFS has, on the files that the caller has open. */
#include <linux/fdtable.h>
#include <linux/magic.h>
#include <linux/pagemap.h>

#include <compat/filelock.h>

#include "v9fs.h"

struct file_search {
	const struct p9_client *client;
	u64 wanted; /* a fid, or a qid's path */
	struct file **found;
};

/* NULL unless it is a regular file that is open on that mount. */
static const struct p9_fid *fid_of(struct file *file,
				   const struct p9_client *client)
{
	const struct inode *inode = file_inode(file);
	const struct p9_fid *fid;

	if (inode->i_sb->s_magic != V9FS_MAGIC || !S_ISREG(inode->i_mode))
		return NULL;
	fid = file->private_data;
	return fid && fid->clnt == client ? fid : NULL;
}

static void count_lock(const struct file_lock *lock, struct file *file,
		       struct p9rdma_local_locks *found)
{
	const u64 first = max_t(u64, lock->fl_start, found->first);
	const u64 last = min_t(u64, lock->fl_end, found->last);
	struct p9rdma_locked *locked;

	if (first > last)
		return;
	if (compat_lock_owner(lock) == current->files) {
		locked = &found->process;
	} else if (compat_lock_owner(lock) == file) {
		locked = &found->description;
	} else {
		found->has_others = true;
		return;
	}
	if (compat_lock_type(lock) == F_RDLCK)
		locked->shared_bytes += last - first + 1;
	else
		locked->exclusive_bytes += last - first + 1;
}

/* The 9P client keeps an flock() among the record locks. */
void p9rdma_count_locks(struct file *file, struct p9rdma_local_locks *found)
{
	struct file_lock_context *context =
		compat_lock_context(file_inode(file));
	struct file_lock *lock;

	if (!context)
		return;
	spin_lock(&context->flc_lock);
	compat_for_each_lock(lock, &context->flc_posix)
		count_lock(lock, file, found);
	spin_unlock(&context->flc_lock);
}

static int note_if_of_fid(const void *data, struct file *file, unsigned int fd)
{
	const struct file_search *search = data;
	const struct p9_fid *fid = fid_of(file, search->client);

	if (!fid || fid->fid != search->wanted)
		return false;
	*search->found = file;
	return true;
}

struct file *p9rdma_find_file(struct p9rdma_mount *mount, u32 fid)
{
	struct file *found = NULL;
	const struct file_search search = { p9rdma_transport_of(mount)->client,
					    fid, &found };

	iterate_fd(current->files, 0, note_if_of_fid, &search);
	return found;
}

void p9rdma_write_back(struct file *file)
{
	filemap_write_and_wait(file->f_mapping);
}

static int is_locked_by_process(const void *data, struct file *file,
				unsigned int fd)
{
	const struct file_search *search = data;
	const struct p9_fid *fid = fid_of(file, search->client);
	struct p9rdma_local_locks found = { .last = OFFSET_MAX };

	if (fid && fid->qid.path == search->wanted)
		p9rdma_count_locks(file, &found);
	return found.process.shared_bytes || found.process.exclusive_bytes;
}

bool p9rdma_process_has_locks(struct p9rdma_mount *mount, u64 path)
{
	const struct file_search search = { p9rdma_transport_of(mount)->client,
					    path };

	return iterate_fd(current->files, 0, is_locked_by_process, &search);
}
