// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/* The 9P core's requests, their data and their fids. */
#include <linux/mm.h>
#include <linux/sched/signal.h>

#include <p9rdma/kernel/adaptor.h>
#include <p9rdma/kernel/trace.h>

/*
 * A failure goes back in the request. Returned from here, it would disconnect
 * the mount or leak the request.
 */
int p9rdma_zc_request(struct p9_client *client, struct p9_req_t *req,
		      struct iov_iter *in, struct iov_iter *out, int in_length,
		      int out_length, int in_header_length)
{
	struct iov_iter *data = in ?: out;
	struct p9rdma_caller caller = {
		.call.request = req->tc.sdata,
		.call.request_length = req->tc.size,
		.call.reply = req->rc.sdata,
		.call.reply_capacity = req->rc.capacity,
		.call.has_data = data,
		.call.whole_write = compat_9p_garbles_short_write(out),
		.call.dotl = p9_is_proto_dotl(client),
		.mount = client->trans,
		.task = current,
		.data = data,
	};

	if (unlikely(!caller.mount->has_sought_super) &&
	    req->tc.id == P9_TGETATTR)
		p9rdma_find_super(caller.mount);
	trace_rdmaxx_9p_request(caller.mount, req);
	p9rdma_nofs(req->t_err =
			    p9rdma_request(caller.mount->trans, &caller.call));
	trace_rdmaxx_9p_done(caller.mount, req, caller.call.data_length);
	if (data && !req->t_err)
		iov_iter_advance(data, caller.call.data_length);
	req->rc.size = caller.call.reply_length;
	p9_client_cb(client, req,
		     req->t_err ? REQ_STATUS_ERROR : REQ_STATUS_RCVD);
	return 0;
}

void p9rdma_data_rewind(struct p9rdma_call *call)
{
	struct p9rdma_caller *caller = p9rdma_caller_of(call);

	caller->cursor = *caller->data;
	if (call->data_length)
		iov_iter_advance(&caller->cursor, call->data_length);
}

bool p9rdma_data_copy(struct p9rdma_call *call, void *buffer, u32 length)
{
	struct iov_iter *cursor = &p9rdma_caller_of(call)->cursor;

	if (iov_iter_rw(cursor) == WRITE)
		return copy_from_iter(buffer, length, cursor) == length;
	return copy_to_iter(buffer, length, cursor) == length;
}

/*
 * netfs gives each page of a direct I/O a segment of its own, and extracting
 * those one by one takes 50,000 instructions a MiB. Returns the bytes taken.
 */
static size_t take_whole_pages(struct iov_iter *cursor, struct page **pages,
			       size_t most)
{
	const struct bio_vec *segment = cursor->bvec;
	size_t count = 0;

	if (!iov_iter_is_bvec(cursor) || cursor->iov_offset)
		return 0;
	most = min(most, iov_iter_count(cursor)) / PAGE_SIZE;
	for (; count < most; segment++) {
		if (segment->bv_offset || segment->bv_len != PAGE_SIZE)
			break;
		pages[count++] = segment->bv_page;
	}
	/* Advancing would walk the segments again. */
	iov_iter_bvec(cursor, iov_iter_rw(cursor), segment,
		      cursor->nr_segs - count,
		      iov_iter_count(cursor) - count * PAGE_SIZE);
	return count * PAGE_SIZE;
}

/* netfs has pinned a user's pages by now. Any that were not get copied. */
void p9rdma_data_pages(struct p9rdma_call *call, struct rdmaxx_extent *extent,
		       u32 length, u32 max_pages)
{
	struct iov_iter *cursor = &p9rdma_caller_of(call)->cursor;
	ssize_t found =
		take_whole_pages(cursor, extent->pages,
				 min_t(size_t, length, max_pages * PAGE_SIZE));
	size_t offset = 0;

	if (!found && !user_backed_iter(cursor))
		found = compat_extract_pages(cursor, extent->pages, length,
					     max_pages, &offset);
	extent->offset = offset;
	extent->length = max_t(ssize_t, found, 0);
}

/* netfs writes the page cache back through other kinds of iterator, or marks it. */
bool p9rdma_data_is_callers(struct p9rdma_call *call)
{
	const struct iov_iter *data = p9rdma_caller_of(call)->data;

	return user_backed_iter(data) ||
	       (iov_iter_is_bvec(data) &&
		!folio_test_writeback(page_folio(data->bvec->bv_page)));
}

/*
 * An anonymous page that was pinned for a read is in one address space alone.
 * That may be shared beyond the dying threads, as by vfork(); and a buffer that
 * is registered with io_uring may be another process's.
 */
bool p9rdma_pages_die_with_task(struct page *const *pages, u32 count)
{
	if (!current->mm || compat_task_uses_io_uring() ||
	    atomic_read(&current->mm->mm_users) > get_nr_threads(current))
		return false;
	while (count--) {
		if (!folio_test_anon(page_folio(*pages++)))
			return false;
	}
	return true;
}

/*
 * The core frees a fid's number along with its struct. So the struct, which
 * only our caller has, is given a number that is not in the table, and the real
 * one stays allocated with no struct.
 */
void p9rdma_hold_fid(struct p9rdma_mount *mount, u32 fid)
{
	struct p9_client *client = mount->client;
	struct p9_fid *dropped;

	spin_lock_irq(&client->lock);
	dropped = idr_replace(&client->fids, NULL, fid);
	if (!IS_ERR_OR_NULL(dropped))
		dropped->fid = P9_NOFID;
	spin_unlock_irq(&client->lock);
	mount->fids_held_below = max(mount->fids_held_below, fid + 1);
}

void p9rdma_release_fid(struct p9rdma_mount *mount, u32 fid)
{
	struct p9_client *client = mount->client;

	spin_lock_irq(&client->lock);
	if (!idr_find(&client->fids, fid))
		idr_remove(&client->fids, fid);
	spin_unlock_irq(&client->lock);
}

void p9rdma_release_all_fids(struct p9rdma_mount *mount)
{
	for (u32 fid = 0; fid < mount->fids_held_below; fid++)
		p9rdma_release_fid(mount, fid);
}
