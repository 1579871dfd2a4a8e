// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/* Opening and closing, and a file's operations that move no data here. */
#include <linux/compat.h>
#include <linux/falloc.h>
#include <linux/module.h>

#include <compat/filelock.h>
#include <compat/pagemap.h>

#include "fs.h"

u32 p9rdma_open_flags(unsigned int flags)
{
	return (flags & O_ACCMODE) |
	       (flags & __FMODE_EXEC ? P9RDMA_OPEN_EXECUTE : 0) |
	       (flags & O_APPEND ? P9RDMA_OPEN_APPEND : 0) |
	       (flags & O_DSYNC ? P9RDMA_OPEN_DATA_SYNC : 0) |
	       (flags & __O_SYNC ? P9RDMA_OPEN_SYNC : 0) |
	       (flags & O_DIRECTORY ? P9RDMA_OPEN_DIRECTORY : 0) |
	       (in_compat_syscall() ? P9RDMA_OPEN_32_BIT : 0);
}

static struct p9rdma_open *make_open(void)
{
	struct p9rdma_open *open = kzalloc(sizeof(*open), GFP_KERNEL_ACCOUNT);

	if (!open)
		return NULL;
	open->flock_type = F_UNLCK;
	INIT_LIST_HEAD(&open->mapped_node);
	mutex_init(&open->append_mutex);
	return open;
}

int p9rdma_open_on_server(struct inode *inode, struct file *file,
			  struct p9rdma_opening *opening, u64 *stamp)
{
	struct p9rdma_open *open = make_open();
	struct p9rdma_ask ask;
	int err;

	if (!open)
		return -ENOMEM;
	if (opening->flags & O_ACCMODE &&
	    !(file->f_flags & (O_DIRECT | O_DSYNC)) &&
	    p9rdma_sb(inode->i_sb)->has_delegations)
		opening->flags |= P9RDMA_OPEN_WANTS_DELEGATION;
	err = p9rdma_ask(&ask, inode, NULL, p9rdma_fs_open, opening);
	*stamp = ask.stamp;
	if (!opening->file) {
		kfree(open);
		return err;
	}
	open->engine = opening->file;
	open->is_writable = (opening->flags & O_ACCMODE) == O_RDWR;
	open->was_write_delegated = opening->is_write_delegated;
	open->has_stable_writes = opening->has_stable_writes ||
				  opening->flags & P9RDMA_OPEN_DATA_SYNC;
	file->private_data = open;
	return 0;
}

int p9rdma_need_fid(struct inode *inode, struct p9rdma_open *open)
{
	struct p9rdma_ask ask;
	int err;

	if (!READ_ONCE(open->lacks_fid))
		return 0;
	err = p9rdma_ask(&ask, inode, open, p9rdma_fs_finish_open);
	if (!err)
		WRITE_ONCE(open->lacks_fid, false);
	return err;
}

/* It waits only if that frees the file's space, which the next call may count on. */
void p9rdma_close_on_server(struct inode *inode, struct file *file)
{
	struct p9rdma_open *open = p9rdma_f(file);
	struct p9rdma_ask ask;

	if (!open)
		return;
	p9rdma_begin(&ask, inode, open);
	if (open->engine)
		p9rdma_fs_close(&ask.op, !inode->i_nlink);
	p9rdma_end(&ask, 0);
	if (open->was_deferred)
		atomic_dec(&p9rdma_i(inode)->deferred_opens);
	p9rdma_put_listing(open->cached);
	kvfree(open->listing);
	kfree(open);
	file->private_data = NULL;
}

static int open_if_still_named(struct dentry *dentry, struct file *file,
			       struct p9rdma_opening *opening, u64 *stamp)
{
	struct dentry *parent = dget_parent(dentry);
	struct name_snapshot name;
	int err;

	take_dentry_name_snapshot(&name, dentry);
	opening->name = p9rdma_name(&name.name);
	opening->expected = &p9rdma_i(d_inode(dentry))->handle;
	err = p9rdma_open_on_server(d_inode(parent), file, opening, stamp);
	release_dentry_name_snapshot(&name);
	dput(parent);
	if (err != -ESTALE && err != -ENOENT)
		return err;
	p9rdma_doubt_name(dentry);
	return -EOPENSTALE;
}

/*
 * With no request, or one that reads a small file. Returns whether it has. A recall
 * that follows the last check here finds the file among those that are deferred.
 */
static noinline bool open_here(struct inode *inode, struct file *file)
{
	const int wanted = file->f_flags & __FMODE_EXEC ? MAY_EXEC : MAY_READ;
	const u64 since = p9rdma_allowed_since(inode, wanted);
	struct p9rdma_open *open;
	struct p9rdma_ask ask;

	if (!since || file->f_flags & (O_ACCMODE | O_DIRECT))
		return false;
	open = make_open();
	if (!open)
		return false;
	file->private_data = open;
	if (S_ISDIR(inode->i_mode) || p9rdma_cache_whole_file(file)) {
		p9rdma_begin(&ask, inode, NULL);
		open->engine =
			p9rdma_fs_defer_open(&ask.op, p9rdma_i(inode)->number,
					     p9rdma_open_flags(file->f_flags));
		p9rdma_end(&ask, 0);
	}
	if (!open->engine || p9rdma_allowed_since(inode, wanted) != since) {
		p9rdma_close_on_server(inode, file);
		return false;
	}
	open->was_deferred = true;
	open->lacks_fid = true;
	atomic_inc(&p9rdma_i(inode)->deferred_opens);
	p9rdma_count_hit(inode);
	return true;
}

static noinline int open_inode(struct inode *inode, struct file *file,
			       bool checks_name)
{
	struct p9rdma_opening opening = {
		.flags = p9rdma_open_flags(file->f_flags),
	};
	struct dentry *dentry = file_dentry(file);
	u64 stamp;
	int err = checks_name ?
			  open_if_still_named(dentry, file, &opening, &stamp) :
			  p9rdma_open_on_server(inode, file, &opening, &stamp);

	if (err)
		return err;
	if (!p9rdma_f(file) || !p9rdma_is_entry(inode, &opening.entry))
		return -EIO;
	p9rdma_note_status(inode, &opening.entry.status, stamp);
	return p9rdma_update_mapping(inode, p9rdma_f(file),
				     &opening.entry.status);
}

int p9rdma_open(struct inode *inode, struct file *file)
{
	int err = generic_file_open(inode, file);

	if (!err && !p9rdma_f(file)) {
		const bool checks_name =
			p9rdma_take_deferred_check(file_dentry(file));

		if (checks_name || !open_here(inode, file))
			err = open_inode(inode, file, checks_name);
	}
	if (err) {
		p9rdma_close_on_server(inode, file);
		return err;
	}
	if (S_ISREG(inode->i_mode))
		file->f_mode |= FMODE_CAN_ODIRECT;
	if (file->f_mode & FMODE_WRITE)
		p9rdma_begin_own_change(inode, false);
	return 0;
}

int p9rdma_release(struct inode *inode, struct file *file)
{
	p9rdma_end_mapping(inode, p9rdma_f(file));
	p9rdma_close_on_server(inode, file);
	if (file->f_mode & FMODE_WRITE)
		p9rdma_end_own_change(inode, false, NULL, 0);
	return 0;
}

/* It leaves each error for an fsync() to report too. */
static int p9rdma_flush(struct file *file, fl_owner_t owner)
{
	struct inode *inode = file_inode(file);
	struct p9rdma_open *open = p9rdma_f(file);
	struct p9rdma_ask ask;
	int err;

	p9rdma_flush_pages(inode, 0, LLONG_MAX);
	if (!(file->f_mode & FMODE_WRITE))
		return 0;
	err = filemap_check_wb_err(file->f_mapping, READ_ONCE(file->f_wb_err));
	if (open->has_stable_writes && !open->was_write_delegated)
		return err;
	return p9rdma_ask(&ask, inode, open, p9rdma_fs_flush, file_count(file) == 1) ?:
		       err;
}

int p9rdma_fsync(struct file *file, loff_t start, loff_t end, int only_data)
{
	const int written = file_write_and_wait_range(file, start, end);
	struct inode *inode = file_inode(file);
	struct p9rdma_ask ask;
	const int synced = p9rdma_ask(&ask, inode, p9rdma_f(file),
				      p9rdma_fs_fsync, only_data);

	return written	      ?:
		       synced ?:
		       p9rdma_update_mapping(inode, p9rdma_f(file), NULL);
}

static loff_t seek_on_server(struct file *file, u64 offset, bool for_hole)
{
	struct inode *inode = file_inode(file);
	struct p9rdma_ask ask;
	int err;

	p9rdma_flush_pages(inode, 0, LLONG_MAX);
	err = p9rdma_ask(&ask, inode, p9rdma_f(file), p9rdma_fs_seek, for_hole,
			 &offset);
	return err ?: vfs_setpos(file, offset, MAX_LFS_FILESIZE);
}

static loff_t p9rdma_llseek(struct file *file, loff_t offset, int whence)
{
	struct inode *inode = file_inode(file);
	struct p9rdma_status status = {};
	int err = 0;

	if (whence == SEEK_HOLE || whence == SEEK_DATA)
		return offset < 0 ? -ENXIO :
				    seek_on_server(file, offset,
						   whence == SEEK_HOLE);
	if (whence == SEEK_END)
		err = p9rdma_fetch_status(inode, p9rdma_f(file), &status) ?:
			      p9rdma_update_mapping(inode, p9rdma_f(file),
						    &status);
	return err   ?:
		       generic_file_llseek_size(file, offset, whence,
						MAX_LFS_FILESIZE, status.size);
}

static long p9rdma_fallocate(struct file *file, int mode, loff_t offset,
			     loff_t length)
{
	struct inode *inode = file_inode(file);
	struct p9rdma_ask ask;
	int is_mapped, err = 0;

	if (!(mode & FALLOC_FL_KEEP_SIZE))
		err = inode_newsize_ok(inode, offset + length);
	if (err)
		return err;
	is_mapped = p9rdma_begin_change(inode, 0, LLONG_MAX);
	if (is_mapped < 0)
		return is_mapped;
	err = p9rdma_ask(&ask, inode, p9rdma_f(file), p9rdma_fs_fallocate, mode,
			 offset, length);
	p9rdma_end_change(inode, p9rdma_f(file), is_mapped, NULL);
	return err;
}

/* Returns how much was copied. */
static loff_t copy_on_server(struct file *from, struct file *to,
			     struct p9rdma_copy *copy)
{
	struct inode *inode = file_inode(to);
	struct p9rdma_ask ask;
	int is_mapped, err;

	if (IS_SWAPFILE(file_inode(from)) || IS_SWAPFILE(inode))
		return -ETXTBSY;
	p9rdma_flush_pages(file_inode(from), 0, LLONG_MAX);
	is_mapped = p9rdma_begin_change(inode, 0, LLONG_MAX);
	if (is_mapped < 0)
		return is_mapped;
	copy->source = p9rdma_f(from)->engine;
	err = p9rdma_ask(&ask, inode, p9rdma_f(to), p9rdma_fs_copy, copy);
	if (!err && !copy->clones) {
		p9rdma_end_write(inode, is_mapped, copy->offset,
				 copy->length ? copy->offset + copy->length :
						0);
		return copy->length;
	}
	p9rdma_end_change(inode, p9rdma_f(to), is_mapped, NULL);
	return err ?: (loff_t)copy->length;
}

/* It takes fewer requests if the bytes are here already, and can be gathered. */
static bool is_better_copied_here(struct file *from, struct file *to)
{
	return READ_ONCE(p9rdma_f(from)->lacks_fid) &&
	       p9rdma_f(to)->was_write_delegated &&
	       i_size_read(file_inode(from)) <= P9RDMA_SMALL_FILE &&
	       p9rdma_pages_since(file_inode(from));
}

static ssize_t p9rdma_copy_file_range(struct file *from, loff_t from_pos,
				      struct file *to, loff_t to_pos,
				      size_t length, unsigned int flags)
{
	struct p9rdma_copy copy = { NULL, to_pos, from_pos, length, false };

	/* The VFS lets no clone cross mounts, but it leaves a copy to us. */
	if (file_inode(from)->i_sb != file_inode(to)->i_sb ||
	    is_better_copied_here(from, to))
		return compat_splice_copy(from, from_pos, to, to_pos, length);
	return copy_on_server(from, to, &copy);
}

static loff_t p9rdma_remap_file_range(struct file *from, loff_t from_pos,
				      struct file *to, loff_t to_pos,
				      loff_t length, unsigned int flags)
{
	struct p9rdma_copy copy = { NULL, to_pos, from_pos, length, true };
	struct p9rdma_super *super = p9rdma_sb(file_inode(to)->i_sb);
	loff_t result;

	if (flags & REMAP_FILE_DEDUP || READ_ONCE(super->cannot_clone))
		return -EOPNOTSUPP;
	result = copy_on_server(from, to, &copy);
	/* cp tries it for each file. An export that has delegations is one file system. */
	if (result == -EOPNOTSUPP && p9rdma_f(to)->was_write_delegated)
		WRITE_ONCE(super->cannot_clone, true);
	return result;
}

const struct file_operations p9rdma_file_fops = {
	.open = p9rdma_open,
	.flush = p9rdma_flush,
	.release = p9rdma_release,
	.llseek = p9rdma_llseek,
	.read_iter = p9rdma_read_iter,
	.write_iter = p9rdma_write_iter,
	.splice_read = COMPAT_SPLICE_READ,
	.splice_write = iter_file_splice_write,
	.mmap = p9rdma_mmap,
	.fsync = p9rdma_fsync,
	.lock = p9rdma_lock,
	.flock = p9rdma_lock,
	.setlease = COMPAT_NO_LEASES,
	.fallocate = p9rdma_fallocate,
	.copy_file_range = p9rdma_copy_file_range,
	.remap_file_range = p9rdma_remap_file_range,
};
