// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/* The 9P core's requests, and their fids. */
#include <p9rdma/kernel/trace.h>

#include "v9fs.h"

/*
 * A failure goes back in the request. Returned from here, it would disconnect
 * the mount or leak the request.
 */
int p9rdma_zc_request(struct p9_client *client, struct p9_req_t *req,
		      struct iov_iter *in, struct iov_iter *out, int in_length,
		      int out_length, int in_header_length)
{
	struct p9rdma_transport *trans = client->trans;
	struct iov_iter *iter = in ?: out;
	struct p9rdma_caller caller = { .mount = &trans->mount,
					.task = current };
	struct p9rdma_data data = { .start = iter };
	struct p9rdma_call call = {
		.caller = &caller,
		.data = iter ? &data : NULL,
		.request = req->tc.sdata,
		.request_length = req->tc.size,
		.reply = req->rc.sdata,
		.reply_capacity = req->rc.capacity,
		.whole_write = compat_9p_garbles_short_write(out),
		.dotl = p9_is_proto_dotl(client),
		.has_acls = trans->has_acls,
	};

	if (unlikely(!trans->has_sought_super) && req->tc.id == P9_TGETATTR)
		p9rdma_find_super(trans);
	trace_rdmaxx_9p_request(&trans->mount, req->tc.tag, req->tc.id);
	p9rdma_nofs(req->t_err = p9rdma_request(trans->engine, &call));
	trace_rdmaxx_9p_done(&trans->mount, req->tc.tag, call.data_length,
			     req->t_err);
	if (iter && !req->t_err)
		iov_iter_advance(iter, call.data_length);
	req->rc.size = call.reply_length;
	p9_client_cb(client, req,
		     req->t_err ? REQ_STATUS_ERROR : REQ_STATUS_RCVD);
	return 0;
}

/*
 * The core frees a fid's number along with its struct. So the struct, which
 * only our caller has, is given a number that is not in the table, and the real
 * one stays allocated with no struct.
 */
void p9rdma_hold_fid(struct p9rdma_mount *mount, u32 fid)
{
	struct p9rdma_transport *trans = p9rdma_transport_of(mount);
	struct p9_client *client = trans->client;
	struct p9_fid *dropped;

	spin_lock_irq(&client->lock);
	dropped = idr_replace(&client->fids, NULL, fid);
	if (!IS_ERR_OR_NULL(dropped))
		dropped->fid = P9_NOFID;
	spin_unlock_irq(&client->lock);
	trans->fids_held_below = max(trans->fids_held_below, fid + 1);
}

void p9rdma_release_fid(struct p9rdma_mount *mount, u32 fid)
{
	struct p9_client *client = p9rdma_transport_of(mount)->client;

	spin_lock_irq(&client->lock);
	if (!idr_find(&client->fids, fid))
		idr_remove(&client->fids, fid);
	spin_unlock_irq(&client->lock);
}

u32 p9rdma_reserve_fid(struct p9rdma_mount *mount)
{
	struct p9rdma_transport *trans = p9rdma_transport_of(mount);
	struct p9_client *client = trans->client;
	u32 fid = 0;
	int err;

	spin_lock_irq(&client->lock);
	err = idr_alloc_u32(&client->fids, NULL, &fid, P9_NOFID - 1,
			    GFP_NOWAIT | __GFP_NOWARN);
	spin_unlock_irq(&client->lock);
	if (err)
		return P9_NOFID;
	trans->fids_held_below = max(trans->fids_held_below, fid + 1);
	return fid;
}

void p9rdma_renumber_fid(struct p9rdma_mount *mount, u32 fid, u32 held)
{
	struct p9_client *client = p9rdma_transport_of(mount)->client;
	struct p9_fid *walked;

	spin_lock_irq(&client->lock);
	walked = idr_remove(&client->fids, fid);
	if (!WARN_ON_ONCE(!walked)) {
		walked->fid = held;
		idr_replace(&client->fids, walked, held);
	}
	spin_unlock_irq(&client->lock);
}

void p9rdma_release_all_fids(struct p9rdma_transport *trans)
{
	for (u32 fid = 0; fid < trans->fids_held_below; fid++)
		p9rdma_release_fid(&trans->mount, fid);
}
