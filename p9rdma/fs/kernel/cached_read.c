// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/* Opening and reading a file that is delegated, from the page cache. */
#include <linux/pagemap.h>
#include <linux/sizes.h>

#include "fs.h"

/* A read that is no smaller costs less if it goes straight to its caller's pages. */
#define LARGE_READ SZ_256K

u64 p9rdma_pages_since(const struct inode *inode)
{
	const u64 held_since = p9rdma_trusted_since(inode);
	const u64 since = READ_ONCE(p9rdma_i(inode)->delegation.pages_since);

	return held_since && since > held_since ? since : 0;
}

/* Those from before this delegation, or before our last change, are dropped. */
static noinline u64 trust_pages(struct inode *inode)
{
	struct p9rdma_delegation *delegation = &p9rdma_i(inode)->delegation;
	struct p9rdma_status status;
	u64 stamp;

	if (READ_ONCE(delegation->changes) ||
	    (!p9rdma_trusted_since(inode) &&
	     !p9rdma_ask_for_delegation(inode, 0)) ||
	    down_write_killable(&inode->i_mapping->invalidate_lock))
		return 0;
	stamp = p9rdma_stamp(inode->i_sb);
	if (!p9rdma_pages_since(inode) &&
	    !p9rdma_fetch_status(inode, NULL, &status) &&
	    p9rdma_drop_pages(inode, &status)) {
		spin_lock(&inode->i_lock);
		if (p9rdma_has_status(inode) &&
		    p9rdma_was_held_at(inode, stamp) &&
		    p9rdma_is_unchanged(inode, stamp))
			WRITE_ONCE(delegation->pages_since, stamp);
		spin_unlock(&inode->i_lock);
	}
	filemap_invalidate_unlock(inode->i_mapping);
	return p9rdma_pages_since(inode);
}

static bool is_all_cached(const struct inode *inode)
{
	return READ_ONCE(inode->i_mapping->nrpages) >= p9rdma_pages_in(inode);
}

bool p9rdma_cache_whole_file(struct file *file)
{
	struct inode *inode = file_inode(file);
	struct file_ra_state state = {};

	if (!p9rdma_pages_since(inode) &&
	    (i_size_read(inode) > P9RDMA_SMALL_FILE || !trust_pages(inode)))
		return false;
	if (!is_all_cached(inode) && i_size_read(inode) <= P9RDMA_SMALL_FILE) {
		file_ra_state_init(&state, inode->i_mapping);
		page_cache_sync_readahead(inode->i_mapping, &state, file, 0,
					  p9rdma_pages_in(inode));
	}
	return is_all_cached(inode) && !p9rdma_f(file)->has_failed_filling;
}

/* The start of such a file would be gone from the cache before it was read again. */
static bool is_streamed(const struct inode *inode, loff_t pos, size_t count)
{
	return min_t(loff_t, count, i_size_read(inode) - pos) >= LARGE_READ &&
	       p9rdma_pages_in(inode) > totalram_pages() / 2 &&
	       !is_all_cached(inode);
}

bool p9rdma_read_cached(struct kiocb *iocb, struct iov_iter *to,
			ssize_t *result)
{
	struct inode *inode = file_inode(iocb->ki_filp);
	const loff_t pos = iocb->ki_pos;
	const size_t count = iov_iter_count(to);
	u64 since;

	if (iocb->ki_flags & IOCB_DIRECT || is_streamed(inode, pos, count))
		return false;
	since = p9rdma_pages_since(inode) ?: trust_pages(inode);
	if (!since)
		return false;
	*result = filemap_read(iocb, to, 0);
	/* Pages that were filled after a recall may be at odds with the size. */
	if (*result >= 0 && p9rdma_pages_since(inode) == since) {
		p9rdma_count_hit(inode);
		return true;
	}
	iov_iter_revert(to, count - iov_iter_count(to));
	iocb->ki_pos = pos;
	return false;
}
