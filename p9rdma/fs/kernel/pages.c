// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/* Filling the page cache, writing it back, and swapping. A dirty folio is one page. */
#include <linux/highmem.h>
#include <linux/mempool.h>

#include <compat/pagemap.h>
#ifdef CONFIG_SWAP
#include <compat/swap.h>
#endif

#include "fs.h"

#define MOST_PAGES (P9RDMA_MAX_DATA / PAGE_SIZE)

/* So that writeback and swapping can go on with no memory free. */
static mempool_t *writeback_pool;

int p9rdma_create_pool(void)
{
	struct p9rdma_transfer *transfer;

	writeback_pool = mempool_create_kmalloc_pool(
		4, struct_size(transfer, pages, MOST_PAGES));
	return writeback_pool ? 0 : -ENOMEM;
}

void p9rdma_destroy_pool(void)
{
	mempool_destroy(writeback_pool);
}

static void add_folio(struct p9rdma_transfer *transfer, struct folio *folio,
		      u32 length)
{
	if (!transfer->nr_pages)
		transfer->io.offset = folio_pos(folio);
	transfer->pages[transfer->nr_pages++] =
		(struct bio_vec){ folio_page(folio, 0), length, 0 };
	transfer->io.count += length;
}

/* For a file that is being opened, and is to have no fid. */
static noinline void fill(struct inode *inode, struct p9rdma_open *open,
			  struct p9rdma_transfer *transfer)
{
	struct p9rdma_io *io = &transfer->io;
	struct p9rdma_fetch part = { &transfer->data, io->offset, io->count };
	struct p9rdma_ask ask;
	int length;

	transfer->data.start = &transfer->iter;
	length = p9rdma_ask(&ask, inode, NULL, p9rdma_fs_read_file, &part);
	io->moved = max(length, 0);
	if (io->moved < io->count && !part.at_end) {
		io->error = -EIO;
		open->has_failed_filling = true;
	}
}

static void submit_folios(struct inode *inode, struct p9rdma_open *open,
			  struct p9rdma_transfer *transfer,
			  enum p9rdma_io_kind kind)
{
	transfer->io.kind = kind;
	iov_iter_bvec(&transfer->iter, kind == P9RDMA_READ ? READ : WRITE,
		      transfer->pages, transfer->nr_pages, transfer->io.count);
	if (!open->engine) {
		fill(inode, open, transfer);
	} else {
		transfer->io.error = p9rdma_need_fid(inode, open);
		if (!transfer->io.error)
			return p9rdma_submit(inode, open, transfer);
	}
	transfer->done(transfer);
}

static void end_reading(struct p9rdma_transfer *transfer)
{
	const struct p9rdma_io *io = &transfer->io;
	struct inode *inode =
		page_folio(transfer->pages[0].bv_page)->mapping->host;
	u32 left = io->moved;

	/* It has shrunk, and the zeros that follow must not pass for its data. */
	if (!io->error && io->moved < io->count &&
	    io->offset + io->moved < i_size_read(inode))
		p9rdma_drop_delegation(inode);
	for (u32 i = 0; i < transfer->nr_pages; i++) {
		struct folio *folio = page_folio(transfer->pages[i].bv_page);
		const u32 size = folio_size(folio), filled = min(left, size);

		if (filled == size || !transfer->io.error) {
			folio_zero_segment(folio, filled, size);
			folio_mark_uptodate(folio);
		}
		folio_unlock(folio);
		left -= filled;
	}
	kfree(transfer);
}

static struct p9rdma_transfer *begin_reading(u32 nr_pages, gfp_t gfp)
{
	struct p9rdma_transfer *transfer =
		kmalloc(struct_size(transfer, pages, nr_pages), gfp);

	if (transfer)
		*transfer = (struct p9rdma_transfer){ .done = end_reading };
	return transfer;
}

static int p9rdma_read_folio(struct file *file, struct folio *folio)
{
	struct p9rdma_transfer *transfer = file ? begin_reading(1, GFP_NOFS) :
						  NULL;

	if (!transfer) {
		folio_unlock(folio);
		return file ? -ENOMEM : -EBADF;
	}
	add_folio(transfer, folio, folio_size(folio));
	submit_folios(file_inode(file), p9rdma_f(file), transfer, P9RDMA_READ);
	return 0;
}

static void p9rdma_readahead(struct readahead_control *control)
{
	struct folio *folio = control->file ? readahead_folio(control) : NULL;

	while (folio) {
		struct p9rdma_transfer *transfer = begin_reading(
			min_t(u32, readahead_count(control), MOST_PAGES),
			GFP_NOFS | __GFP_NOWARN);

		if (!transfer)
			return folio_unlock(folio);
		do {
			add_folio(transfer, folio, folio_size(folio));
			folio = readahead_folio(control);
		} while (folio && transfer->io.count + folio_size(folio) <=
					  P9RDMA_MAX_DATA);
		submit_folios(control->mapping->host, p9rdma_f(control->file),
			      transfer, P9RDMA_READ);
	}
}

static void end_writing(struct p9rdma_transfer *transfer)
{
	mapping_set_error(transfer->owner, transfer->io.error);
	for (u32 i = 0; i < transfer->nr_pages; i++)
		folio_end_writeback(page_folio(transfer->pages[i].bv_page));
	mempool_free(transfer, writeback_pool);
}

struct writeback {
	struct compat_writeback each;
	struct inode *inode;
	struct p9rdma_open *open;
	struct p9rdma_transfer *transfer; /* that is being gathered */
};

static void submit_gathered(struct writeback *writeback)
{
	if (writeback->transfer)
		submit_folios(writeback->inode, writeback->open,
			      writeback->transfer, P9RDMA_WRITE);
	writeback->transfer = NULL;
}

static bool continues(const struct p9rdma_transfer *transfer,
		      struct folio *folio)
{
	return transfer && transfer->nr_pages < MOST_PAGES &&
	       transfer->io.offset + transfer->io.count == folio_pos(folio);
}

static void write_folio(struct compat_writeback *each, struct folio *folio)
{
	struct writeback *writeback =
		container_of(each, struct writeback, each);
	const loff_t left = i_size_read(writeback->inode) - folio_pos(folio);

	/* Only a device that had it pinned can dirty a page after the last close. */
	if (!writeback->open)
		mapping_set_error(folio->mapping, -EIO);
	if (!writeback->open || left <= 0) {
		folio_start_writeback(folio);
		folio_unlock(folio);
		return folio_end_writeback(folio);
	}
	if (!continues(writeback->transfer, folio)) {
		submit_gathered(writeback);
		writeback->transfer = mempool_alloc(writeback_pool, GFP_NOFS);
		*writeback->transfer =
			(struct p9rdma_transfer){ .done = end_writing,
						  .owner = folio->mapping };
	}
	add_folio(writeback->transfer, folio, min_t(loff_t, left, PAGE_SIZE));
	folio_start_writeback(folio);
	folio_unlock(folio);
}

static int p9rdma_writepages(struct address_space *mapping,
			     struct writeback_control *control)
{
	struct writeback writeback = { { write_folio }, mapping->host };
	struct p9rdma_inode *ours = p9rdma_i(mapping->host);
	struct p9rdma_open *open;

	mutex_lock(&ours->mapped_mutex);
	list_for_each_entry(open, &ours->mapped_files, mapped_node) {
		if (open->is_writable)
			writeback.open = open;
	}
	compat_write_folios(mapping, control, &writeback.each);
	submit_gathered(&writeback);
	mutex_unlock(&ours->mapped_mutex);
	return 0;
}

#ifdef CONFIG_SWAP

static void end_swapping(struct p9rdma_transfer *transfer)
{
	struct kiocb *iocb = transfer->owner;
	const long result = transfer->io.error ?: (long)transfer->io.moved;

	mempool_free(transfer, writeback_pool);
	iocb->ki_complete(iocb, result);
}

static int compat_swap_rw(struct kiocb *iocb, struct iov_iter *iter)
{
	struct p9rdma_transfer *transfer =
		mempool_alloc(writeback_pool, GFP_NOIO);

	*transfer = (struct p9rdma_transfer){
		.iter = *iter,
		.done = end_swapping,
		.owner = iocb,
	};
	transfer->io.kind = iov_iter_rw(iter) == READ ? P9RDMA_READ :
							P9RDMA_WRITE;
	transfer->io.offset = iocb->ki_pos;
	transfer->io.count = iov_iter_count(iter);
	p9rdma_submit(file_inode(iocb->ki_filp), p9rdma_f(iocb->ki_filp),
		      transfer);
	return -EIOCBQUEUED;
}

static int p9rdma_swap_activate(struct swap_info_struct *swap,
				struct file *file, sector_t *span)
{
	const struct p9rdma_mount *mount =
		&p9rdma_sb(file_inode(file)->i_sb)->mount;
	struct p9rdma_status status;
	int err;

	/* Nothing would tell of a page that a server's crash had undone. */
	if (!p9rdma_f(file)->has_stable_writes) {
		p9rdma_log(mount, "cannot swap to a file on an async export");
		return -EINVAL;
	}
	err = p9rdma_fetch_status(file_inode(file), p9rdma_f(file), &status);
	if (err)
		return err;
	if (status.blocks < status.size / 512) {
		p9rdma_log(mount, "cannot swap to a file that has holes");
		return -EINVAL;
	}
	*span = swap->pages;
	return compat_activate_swap(swap);
}

#endif

const struct address_space_operations p9rdma_aops = {
	.read_folio = p9rdma_read_folio,
	.readahead = p9rdma_readahead,
	.writepages = p9rdma_writepages,
	.dirty_folio = filemap_dirty_folio,
	.migrate_folio = filemap_migrate_folio,
#ifdef CONFIG_SWAP
	COMPAT_SWAP_OPERATIONS(p9rdma_swap_activate),
#endif
};
