// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/* Listing a directory. The VFS lets one task at a time use an open one's position. */
#include <linux/compat.h>
#include <linux/sizes.h>

#include <compat/filelock.h>

#include "fs.h"

/* Most listings fit the first, which needs no RDMA. */
#define FIRST_LISTING_SIZE SZ_4K
#define LISTING_SIZE SZ_64K

/* Returns how many bytes of entries there now are. */
static int fetch_entries(struct file *file, loff_t pos)
{
	struct p9rdma_open *open = p9rdma_f(file);
	const size_t used = open->unread.bytes - open->listing;
	const u32 size = !open->listing	  ? FIRST_LISTING_SIZE :
			 used > SZ_4K / 2 ? LISTING_SIZE :
					    open->listing_size;
	struct p9rdma_buffer buffer;
	struct p9rdma_ask ask;
	int length;

	if (size != open->listing_size) {
		u8 *larger = kvmalloc(size, GFP_KERNEL_ACCOUNT);

		if (!larger)
			return -ENOMEM;
		kvfree(open->listing);
		open->listing = larger;
		open->listing_size = size;
	}
	length = p9rdma_ask(
		&ask, file_inode(file), open, p9rdma_fs_readdir, pos,
		p9rdma_use_buffer(&buffer, open->listing, size, READ), size);
	open->unread = (struct p9rdma_text){ open->listing, max(length, 0) };
	open->listing_pos = pos;
	return length;
}

static void forget_entries(struct p9rdma_open *open)
{
	open->unread.length = 0;
	p9rdma_put_listing(open->cached);
	open->cached = NULL;
}

/* It keeps to one listing, as some file systems' offsets move when names are removed. */
static bool iterate_cached(struct file *file, struct dir_context *context)
{
	struct p9rdma_open *open = p9rdma_f(file);

	if (open->listing_pos != context->pos)
		forget_entries(open);
	if (!context->pos && !open->cached && !open->listing &&
	    !in_compat_syscall()) {
		open->cached = p9rdma_get_listing(file_inode(file));
		open->cached_offset = 0;
	}
	if (!open->cached)
		return false;
	p9rdma_emit_listing(open->cached, &open->cached_offset, context);
	open->listing_pos = context->pos;
	return true;
}

/* It fetches at most once, so that a listing that is done asks only once for more. */
static int p9rdma_iterate(struct file *file, struct dir_context *context)
{
	struct p9rdma_open *open = p9rdma_f(file);
	int err = 0;

	if (iterate_cached(file, context))
		return 0;
	if (!open->unread.length || open->listing_pos != context->pos)
		err = fetch_entries(file, context->pos);
	if (err == -ESTALE && open->was_deferred)
		return -ENOENT; /* as for any that has been removed */
	while (err >= 0 && open->unread.length) {
		struct p9rdma_text rest = open->unread;
		struct p9rdma_dirent entry;

		err = p9rdma_fs_next_dirent(&rest, &entry);
		if (err ||
		    !dir_emit(context, (const char *)entry.name.bytes,
			      entry.name.length, entry.inode, entry.type))
			break;
		open->unread = rest;
		open->listing_pos = entry.next;
		context->pos = entry.next;
	}
	return min(err, 0);
}

/* After a rewind, the listing must be the server's present one. */
static loff_t p9rdma_dir_llseek(struct file *file, loff_t offset, int whence)
{
	if (whence != SEEK_CUR)
		forget_entries(p9rdma_f(file));
	return generic_file_llseek_size(file, offset, whence, LLONG_MAX,
					LLONG_MAX);
}

const struct file_operations p9rdma_dir_fops = {
	.open = p9rdma_open,
	.release = p9rdma_release,
	.llseek = p9rdma_dir_llseek,
	.read = generic_read_dir,
	.iterate_shared = p9rdma_iterate,
	.fsync = p9rdma_fsync,
	.lock = p9rdma_lock,
	.flock = p9rdma_lock,
	.setlease = COMPAT_NO_LEASES,
};
