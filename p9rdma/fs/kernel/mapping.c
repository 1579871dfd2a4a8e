// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/*
 * Only mappings make pages dirty. A file "is mapped" from its first mmap() until
 * each description that was mapped is closed.
 *
 * While it is, its size changes and its pages are dropped only under the mapping's
 * invalidate_lock. That also keeps pages from being dirtied, so a change is made
 * between writing the dirty ones back and dropping them all. Otherwise changes take
 * no lock. They count as direct I/O, for which the first mmap() waits.
 *
 * A folio is written back whole, which would undo what others have written to the rest
 * of a large one. So only single pages are ever dirty.
 */
#include <linux/fadvise.h>
#include <linux/mm.h>
#include <linux/pagemap.h>

#include "fs.h"

static bool is_mapped(const struct inode *inode)
{
	return READ_ONCE(p9rdma_i(inode)->is_mapped);
}

static void set_mapped(struct inode *inode, bool value)
{
	spin_lock(&inode->i_lock);
	WRITE_ONCE(p9rdma_i(inode)->is_mapped, value);
	spin_unlock(&inode->i_lock);
	smp_mb(); /* pairs with p9rdma_begin_change() */
}

/* A page that fails is left for close() and fsync() to report. */
void p9rdma_flush_pages(struct inode *inode, loff_t first, loff_t last)
{
	if (is_mapped(inode))
		filemap_write_and_wait_range(inode->i_mapping, first, last);
}

static bool is_current(struct inode *inode, const struct p9rdma_status *status)
{
	bool is_same;

	spin_lock(&inode->i_lock);
	is_same = p9rdma_i(inode)->is_gone ||
		  (inode->i_size == status->size &&
		   (p9rdma_pages_since(inode) ||
		    (status->version &&
		     p9rdma_i(inode)->cached_version == status->version)));
	spin_unlock(&inode->i_lock);
	return is_same;
}

/*
 * With the invalidate_lock, under which @status was fetched, if there is one. Returns
 * whether all have gone.
 */
bool p9rdma_drop_pages(struct inode *inode, const struct p9rdma_status *status)
{
	bool have_gone;

	if (status) {
		const bool shrinks = status->size < i_size_read(inode);

		spin_lock(&inode->i_lock);
		i_size_write(inode, status->size);
		spin_unlock(&inode->i_lock);
		if (shrinks)
			truncate_pagecache(inode, status->size);
	}
	have_gone = !invalidate_inode_pages2(inode->i_mapping);
	spin_lock(&inode->i_lock);
	p9rdma_i(inode)->cached_version =
		status && have_gone ? status->version : 0;
	spin_unlock(&inode->i_lock);
	return have_gone;
}

/* Returns 1. */
static int lock_pages(struct inode *inode, loff_t first, loff_t last)
{
	if (down_write_killable(&inode->i_mapping->invalidate_lock))
		return -EINTR;
	/* The old last page must not be written with what the file has gained. */
	filemap_write_and_wait_range(inode->i_mapping,
				     min(first, i_size_read(inode)), last);
	return 1;
}

static noinline int reload(struct inode *inode, struct p9rdma_open *open)
{
	struct p9rdma_status status;
	int err = lock_pages(inode, 0, LLONG_MAX);

	if (err < 0)
		return err;
	err = p9rdma_fetch_status(inode, open, &status);
	if (!err && !is_current(inode, &status))
		p9rdma_drop_pages(inode, &status);
	filemap_invalidate_unlock(inode->i_mapping);
	return err;
}

/*
 * Has the file's mappings show what others have written. @status is what the server
 * has just said, or NULL.
 */
int p9rdma_update_mapping(struct inode *inode, struct p9rdma_open *open,
			  const struct p9rdma_status *status)
{
	struct p9rdma_status fetched;
	int err = 0;

	if (!is_mapped(inode)) {
		if (status && inode->i_mapping->nrpages &&
		    !is_current(inode, status))
			invalidate_mapping_pages(inode->i_mapping, 0, -1);
		return 0;
	}
	if (!status)
		err = p9rdma_fetch_status(inode, open, &fetched);
	return err || is_current(inode, status ?: &fetched) ?
		       err :
		       reload(inode, open);
}

/*
 * Before the server is asked to change those bytes. Unless it fails, it returns
 * whether the file is mapped, and one of the next two must follow. No page fault
 * may come between.
 */
int p9rdma_begin_change(struct inode *inode, loff_t first, loff_t last)
{
	inode_dio_begin(inode);
	smp_mb__after_atomic(); /* pairs with set_mapped() */
	if (!is_mapped(inode))
		return 0;
	inode_dio_end(inode);
	return lock_pages(inode, first, last);
}

/* Bytes from @first up to @end may have changed. Sleeps only if it @is_mapped. */
void p9rdma_end_write(struct inode *inode, bool is_mapped, loff_t first,
		      loff_t end)
{
	first = min(first, i_size_read(inode));
	p9rdma_note_write(inode, end);
	if (!is_mapped)
		return inode_dio_end(inode);
	if (end > first)
		invalidate_inode_pages2_range(inode->i_mapping,
					      first >> PAGE_SHIFT,
					      (end - 1) >> PAGE_SHIFT);
	filemap_invalidate_unlock(inode->i_mapping);
}

/* Any bytes may have changed, and the size. @status is the server's reply, or NULL. */
void p9rdma_end_change(struct inode *inode, struct p9rdma_open *open,
		       bool is_mapped, const struct p9rdma_status *status)
{
	struct p9rdma_status fetched;

	if (!status && !p9rdma_fetch_status(inode, open, &fetched))
		status = &fetched;
	if (is_mapped)
		p9rdma_drop_pages(inode, status);
	p9rdma_end_write(inode, is_mapped, 0, 0);
}

/* Starts to read those that are absent, each into a folio of its own. */
static void read_pages(struct file *file, pgoff_t first, pgoff_t count)
{
	generic_fadvise(file, (loff_t)first << PAGE_SHIFT,
			(loff_t)count << PAGE_SHIFT, POSIX_FADV_WILLNEED);
}

/* The kernel's own readahead would make large folios, which a store must replace. */
static noinline void read_around(const struct vm_fault *vmf)
{
	struct file *file = vmf->vma->vm_file;
	const pgoff_t count = vmf->vma->vm_flags & VM_RAND_READ ?
				      1 :
				      max(READ_ONCE(file->f_ra.ra_pages), 1U);
	const loff_t pos = (loff_t)vmf->pgoff << PAGE_SHIFT;

	if (!filemap_range_has_page(file->f_mapping, pos, pos))
		read_pages(file, rounddown(vmf->pgoff, count), count);
}

/* Another client may have made the file longer. */
static vm_fault_t p9rdma_fault(struct vm_fault *vmf)
{
	const unsigned long stores = VM_SHARED | VM_WRITE;
	struct file *file = vmf->vma->vm_file;
	struct inode *inode = file_inode(file);

	if (vmf->pgoff >= p9rdma_pages_in(inode))
		p9rdma_update_mapping(inode, p9rdma_f(file), NULL);
	if ((vmf->vma->vm_flags & stores) == stores)
		read_around(vmf);
	return filemap_fault(vmf);
}

/* The store then faults again. */
static noinline vm_fault_t replace_by_pages(struct file *file,
					    struct folio *folio)
{
	const pgoff_t first = folio->index, count = folio_nr_pages(folio);

	invalidate_inode_pages2_range(file->f_mapping, first, first);
	read_pages(file, first, count);
	return VM_FAULT_NOPAGE;
}

static vm_fault_t p9rdma_page_mkwrite(struct vm_fault *vmf)
{
	struct inode *inode = file_inode(vmf->vma->vm_file);
	struct folio *folio = page_folio(vmf->page);
	vm_fault_t result = VM_FAULT_NOPAGE;

	if (folio_test_large(folio))
		return replace_by_pages(vmf->vma->vm_file, folio);
	sb_start_pagefault(inode->i_sb);
	filemap_invalidate_lock_shared(inode->i_mapping);
	folio_lock(folio);
	if (folio_mkwrite_check_truncate(folio, inode) < 0) {
		folio_unlock(folio);
	} else {
		folio_mark_dirty(folio);
		result = VM_FAULT_LOCKED;
	}
	filemap_invalidate_unlock_shared(inode->i_mapping);
	sb_end_pagefault(inode->i_sb);
	return result;
}

static const struct vm_operations_struct vm_ops = {
	.fault = p9rdma_fault,
	.map_pages = filemap_map_pages,
	.page_mkwrite = p9rdma_page_mkwrite,
};

int p9rdma_mmap(struct file *file, struct vm_area_struct *vma)
{
	struct inode *inode = file_inode(file);
	struct p9rdma_inode *ours = p9rdma_i(inode);
	struct p9rdma_open *open = p9rdma_f(file);

	if (mutex_lock_killable(&ours->mapped_mutex))
		return -EINTR;
	if (list_empty(&open->mapped_node))
		list_add(&open->mapped_node, &ours->mapped_files);
	set_mapped(inode, true);
	mutex_unlock(&ours->mapped_mutex);
	inode_dio_wait(inode);
	vma->vm_ops = &vm_ops;
	return p9rdma_update_mapping(inode, open, NULL);
}

/* Pages may be on their way through its fid, whichever description dirtied them. */
void p9rdma_end_mapping(struct inode *inode, struct p9rdma_open *open)
{
	struct p9rdma_inode *ours = p9rdma_i(inode);

	if (list_empty(&open->mapped_node))
		return;
	if (open->is_writable)
		filemap_write_and_wait(inode->i_mapping);
	mutex_lock(&ours->mapped_mutex);
	list_del(&open->mapped_node);
	if (open->is_writable)
		filemap_fdatawait_keep_errors(inode->i_mapping);
	if (list_empty(&ours->mapped_files))
		set_mapped(inode, false);
	mutex_unlock(&ours->mapped_mutex);
}
