// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/*
 * Reads and writes go straight between the server and the caller's own pages, unless a
 * delegation lets the page cache answer them, or the engine gather them.
 */
#include <linux/sizes.h>

#include <compat/pagemap.h>

#include "fs.h"

/* Of one call that waits. */
#define MOST_IN_FLIGHT 8
#define LARGEST_GATHERED_WRITE SZ_64K

/* One read or write, which is cut into transfers. */
struct call {
	struct kiocb *iocb;
	struct inode *inode;
	enum p9rdma_io_kind kind;
	bool dirties; /* the pages that it has pinned */
	size_t total, started;
	struct list_head transfers; /* that are not yet counted, in order */

	/* Of those that are counted. It stops at the first that falls short. */
	size_t moved;
	loff_t end;
	int error;
	bool has_stopped;

	/* If nobody waits. */
	bool is_async;
	atomic_t pending;
	struct work_struct work;
};

static void attach_data(struct p9rdma_transfer *transfer)
{
	transfer->data.start = &transfer->iter;
	transfer->data.must_copy = !iov_iter_is_bvec(&transfer->iter);
	transfer->io.data = &transfer->data;
}

void p9rdma_submit(struct inode *inode, struct p9rdma_open *open,
		   struct p9rdma_transfer *transfer)
{
	struct p9rdma_ask ask;

	attach_data(transfer);
	p9rdma_begin(&ask, inode, open);
	p9rdma_fs_submit_io(&ask.op, &transfer->io);
	p9rdma_end(&ask, 0);
}

void p9rdma_io_done(struct p9rdma_io *io)
{
	struct p9rdma_transfer *transfer =
		container_of(io, struct p9rdma_transfer, io);

	transfer->done(transfer);
}

/* Returns 0, or the error that it stopped at. */
static int pin_pages(struct p9rdma_transfer *transfer, struct iov_iter *iter,
		     size_t length, u32 capacity)
{
	while (transfer->io.count < length && transfer->nr_pages < capacity) {
		struct page *pages[32], **page = pages;
		size_t offset;
		ssize_t left = compat_pin_pages(
			iter, pages, length - transfer->io.count,
			min_t(u32, capacity - transfer->nr_pages,
			      ARRAY_SIZE(pages)),
			&offset);

		if (left <= 0)
			return left ?: -EFAULT;
		transfer->io.count += left;
		for (; left; offset = 0) {
			const u32 part =
				min_t(size_t, left, PAGE_SIZE - offset);

			transfer->pages[transfer->nr_pages++] =
				(struct bio_vec){ *page++, part, offset };
			left -= part;
		}
	}
	return 0;
}

/* For up to @length bytes, which it takes from @iter. */
static struct p9rdma_transfer *make_transfer(struct iov_iter *iter,
					     size_t length)
{
	struct p9rdma_transfer *transfer;
	struct iov_iter part = *iter;
	u32 capacity = 0;
	int err;

	iov_iter_truncate(&part, length);
	if (compat_must_pin(iter))
		capacity = iov_iter_npages(&part, P9RDMA_MAX_PAGES);
	transfer = kmalloc(struct_size(transfer, pages, capacity), GFP_KERNEL);
	if (!transfer)
		return ERR_PTR(-ENOMEM);
	memset(transfer, 0, sizeof(*transfer));
	if (!compat_must_pin(iter)) {
		transfer->iter = part;
		transfer->io.count = length;
		iov_iter_advance(iter, length);
		return transfer;
	}
	err = pin_pages(transfer, iter, length, capacity);
	if (!transfer->io.count) {
		kfree(transfer);
		return ERR_PTR(err ?: -EFAULT);
	}
	iov_iter_bvec(&transfer->iter, iov_iter_rw(iter), transfer->pages,
		      transfer->nr_pages, transfer->io.count);
	return transfer;
}

/* In the file, of what it has moved. */
static loff_t end_of(const struct p9rdma_io *io)
{
	return io->kind == P9RDMA_APPEND ? io->end : io->offset + io->moved;
}

static void end_write(struct call *call, const struct p9rdma_io *io,
		      bool is_mapped)
{
	const loff_t end = io->moved ? end_of(io) : 0;

	p9rdma_end_write(call->inode, is_mapped, end - io->moved, end);
}

static void on_done(struct p9rdma_transfer *transfer)
{
	struct call *call = transfer->owner;

	if (call->kind != P9RDMA_READ)
		end_write(call, &transfer->io, false);
	if (atomic_dec_and_test(&call->pending))
		queue_work(p9rdma_wq, &call->work);
}

/* Looking at the lease counts as a use of it. */
static bool may_be_gathered(const struct call *call, const struct p9rdma_io *io)
{
	return call->kind != P9RDMA_READ && io->count == call->total &&
	       call->total <= LARGEST_GATHERED_WRITE &&
	       !(call->iocb->ki_flags & (IOCB_DIRECT | IOCB_DSYNC)) &&
	       p9rdma_f(call->iocb->ki_filp)->was_write_delegated &&
	       p9rdma_has_lease(call->inode);
}

/* A transfer that is submitted cannot wait for that. */
static int write_back(const struct call *call)
{
	struct p9rdma_open *open = p9rdma_f(call->iocb->ki_filp);
	struct p9rdma_ask ask;

	return open->was_write_delegated ? p9rdma_ask(&ask, call->inode, open,
						      p9rdma_fs_write_back) :
					   0;
}

static void run(struct call *call, struct p9rdma_transfer *transfer,
		bool is_mapped)
{
	struct p9rdma_ask ask;

	attach_data(transfer);
	transfer->io.may_be_gathered = !is_mapped &&
				       may_be_gathered(call, &transfer->io);
	p9rdma_begin(&ask, call->inode, p9rdma_f(call->iocb->ki_filp));
	p9rdma_fs_run_io(&ask.op, &transfer->io);
	p9rdma_end(&ask, 0);
	if (call->kind != P9RDMA_READ)
		end_write(call, &transfer->io, is_mapped);
}

/* Of up to @length more bytes. If it @waits, they have moved when this returns. */
static int start(struct call *call, struct iov_iter *iter, size_t length,
		 bool waits)
{
	const int err = waits || call->started ? 0 : write_back(call);
	struct p9rdma_transfer *transfer = err ? ERR_PTR(err) :
						 make_transfer(iter, length);
	const bool appends = call->kind == P9RDMA_APPEND;
	struct p9rdma_io *io;
	int is_mapped = 0;

	if (IS_ERR(transfer))
		return PTR_ERR(transfer);
	io = &transfer->io;
	io->kind = call->kind;
	io->offset = (appends ? 0 : call->iocb->ki_pos) + call->started;
	io->total = call->total;
	call->started += io->count;
	list_add_tail(&transfer->node, &call->transfers);
	if (call->kind == P9RDMA_READ)
		p9rdma_flush_pages(call->inode, io->offset,
				   io->offset + io->count - 1);
	else
		is_mapped = p9rdma_begin_change(
			call->inode, appends ? 0 : io->offset,
			appends ? LLONG_MAX : io->offset + io->count - 1);
	if (is_mapped < 0) {
		io->error = is_mapped;
	} else if (waits || is_mapped) {
		run(call, transfer, is_mapped);
	} else {
		transfer->done = on_done;
		transfer->owner = call;
		atomic_inc(&call->pending);
		p9rdma_submit(call->inode, p9rdma_f(call->iocb->ki_filp),
			      transfer);
	}
	return 0;
}

static void count_oldest(struct call *call)
{
	struct p9rdma_transfer *transfer = list_first_entry(
		&call->transfers, struct p9rdma_transfer, node);
	struct p9rdma_io *io = &transfer->io;
	struct p9rdma_ask ask;

	if (transfer->done && !call->is_async) {
		p9rdma_begin(&ask, call->inode, NULL);
		p9rdma_fs_await_io(&ask.op, io);
		p9rdma_end(&ask, 0);
	}
	if (!call->has_stopped) {
		call->moved += io->moved;
		call->end = io->moved ? end_of(io) : call->end;
		call->error = io->error;
		call->has_stopped = io->moved < io->count;
	}
	for (u32 i = 0; i < transfer->nr_pages; i++)
		compat_unpin_page(transfer->pages[i].bv_page, call->dirties);
	list_del(&transfer->node);
	kfree(transfer);
}

/* @error is why no more was started. */
static ssize_t finish(struct call *call, int error)
{
	struct kiocb *iocb = call->iocb;

	while (!list_empty(&call->transfers))
		count_oldest(call);
	if (!call->moved)
		return call->has_stopped ? call->error : error;
	iocb->ki_pos = call->end;
	if (call->kind == P9RDMA_READ ||
	    (p9rdma_f(iocb->ki_filp)->has_stable_writes &&
	     !(iocb->ki_flags & IOCB_SYNC)))
		return call->moved;
	return generic_write_sync(iocb, call->moved);
}

static void init_call(struct call *call, struct kiocb *iocb,
		      const struct iov_iter *iter, enum p9rdma_io_kind kind)
{
	*call = (struct call){
		.iocb = iocb,
		.inode = file_inode(iocb->ki_filp),
		.kind = kind,
		.dirties = kind == P9RDMA_READ && user_backed_iter(iter),
		.total = iov_iter_count(iter),
		.pending = ATOMIC_INIT(1),
	};
	INIT_LIST_HEAD(&call->transfers);
}

/*
 * Transfers overlap only within the size that was last seen. Beyond it a read is
 * likely to get nothing, and a write would show other clients a hole.
 */
static size_t plan_next(const struct call *call, bool *waits)
{
	const loff_t pos = call->iocb->ki_pos + call->started;
	const loff_t left_in_file = i_size_read(call->inode) - pos;
	const size_t left = call->total - call->started;
	size_t length = min_t(size_t, left, P9RDMA_MAX_DATA);

	*waits = length == left || call->kind == P9RDMA_APPEND ||
		 ((loff_t)length > left_in_file &&
		  !(call->kind == P9RDMA_WRITE &&
		    call->iocb->ki_flags & IOCB_DIRECT));
	/* A little more shows the end, and pins no more than that needs. */
	if (call->kind == P9RDMA_READ && (left_in_file >= 0 || !call->started))
		length = min_t(loff_t, length, max(left_in_file, 0LL) + 512);
	*waits |= length < min_t(size_t, left, P9RDMA_MAX_DATA);
	return length;
}

static ssize_t move_and_wait(struct kiocb *iocb, struct iov_iter *iter,
			     enum p9rdma_io_kind kind)
{
	unsigned int in_flight = 0;
	struct call call;
	ssize_t result;
	int err = 0;

	init_call(&call, iocb, iter, kind);
	while (!err && !call.has_stopped && call.started < call.total) {
		bool waits;
		const size_t length = plan_next(&call, &waits);

		err = call.started && fatal_signal_pending(current) ?
			      -EINTR :
			      start(&call, iter, length, waits);
		in_flight += !err;
		for (; in_flight > (waits ? 0 : MOST_IN_FLIGHT - 1);
		     in_flight--)
			count_oldest(&call);
	}
	result = finish(&call, err);
	iov_iter_revert(iter, call.started - call.moved);
	return result;
}

/* Unpinning and syncing cannot be done under the session's lock. */
static void complete_call(struct work_struct *work)
{
	struct call *call = container_of(work, struct call, work);
	struct kiocb *iocb = call->iocb;
	const ssize_t result = finish(call, 0);

	kfree(call);
	iocb->ki_complete(iocb, result);
}

static ssize_t move_later(struct kiocb *iocb, struct iov_iter *iter,
			  enum p9rdma_io_kind kind)
{
	struct call *call = kmalloc(sizeof(*call), GFP_KERNEL);
	int err = 0;

	if (!call)
		return -ENOMEM;
	init_call(call, iocb, iter, kind);
	call->is_async = true;
	INIT_WORK(&call->work, complete_call);
	while (!err && call->started < call->total)
		err = start(call, iter,
			    min_t(size_t, iov_iter_count(iter),
				  P9RDMA_MAX_DATA),
			    false);
	if (!call->started) {
		kfree(call);
		return err;
	}
	if (atomic_dec_and_test(&call->pending))
		queue_work(p9rdma_wq, &call->work);
	return -EIOCBQUEUED;
}

static ssize_t move(struct kiocb *iocb, struct iov_iter *iter,
		    enum p9rdma_io_kind kind)
{
	if (is_sync_kiocb(iocb) || !(iocb->ki_flags & IOCB_DIRECT) ||
	    kind == P9RDMA_APPEND)
		return move_and_wait(iocb, iter, kind);
	return move_later(iocb, iter, kind);
}

ssize_t p9rdma_read_iter(struct kiocb *iocb, struct iov_iter *to)
{
	struct inode *inode = file_inode(iocb->ki_filp);
	struct p9rdma_status status;
	ssize_t result = 0;

	if (!iov_iter_count(to) || p9rdma_read_cached(iocb, to, &result))
		return result;
	result = p9rdma_need_fid(inode, p9rdma_f(iocb->ki_filp));
	if (!result)
		return move(iocb, to, P9RDMA_READ);
	if (result == -ESTALE && !p9rdma_fetch_status(inode, NULL, &status) &&
	    READ_ONCE(p9rdma_i(inode)->is_gone))
		return filemap_read(iocb, to, 0);
	return result;
}

ssize_t p9rdma_write_iter(struct kiocb *iocb, struct iov_iter *from)
{
	struct p9rdma_open *open = p9rdma_f(iocb->ki_filp);
	ssize_t result = generic_write_checks(iocb, from);

	if (result <= 0)
		return result;
	if (!(iocb->ki_flags & IOCB_APPEND))
		return move(iocb, from, P9RDMA_WRITE);
	if (mutex_lock_killable(&open->append_mutex))
		return -EINTR;
	result = move(iocb, from, P9RDMA_APPEND);
	mutex_unlock(&open->append_mutex);
	return result;
}
