// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/* A connection's queues and events. */
#include "conn.hpp"

#include <cstring>

#include "config.hpp"
#include "srq.hpp"

using namespace rpma;

/*
 * Bytes that a work request should be able to carry in itself, which saves the
 * device a fetch. Verbs cannot tell the limit, so try each. More would enlarge
 * every entry of the send queue; rpma_atomic_write() is cheapest with a word.
 */
constexpr uint32_t inline_sizes[] = { 64, WordRing::word_size, 0 };

void PrivateData::keep(const rdma_cm_event &event)
{
	const rdma_conn_param &sent = event.param.conn;

	if (size_ || !sent.private_data)
		return;
	memcpy(bytes_, sent.private_data, sent.private_data_len);
	size_ = sent.private_data_len;
}

rpma_conn_private_data PrivateData::view() const
{
	const uint8_t size = size_;

	return { size ? const_cast<uint8_t *>(bytes_) : nullptr, size };
}

rpma_conn::rpma_conn(rpma_peer &owner) : peer(owner)
{
	peer.connections++;
}

rpma_conn::~rpma_conn()
{
	close();
	peer.connections--;
}

int rpma_conn::close()
{
	if (rdmaxx::take(qp))
		rdma_destroy_qp(cm.id.get());
	return first_failure({ words.close(), rcq.close(), cq.close(),
			       give_up(shared_channel), give_up(cm.id) });
}

int rpma_conn::make_qp(const rpma_conn_cfg &cfg, const rpma_srq *srq)
{
	const uint32_t sq_size = cfg.sq_size;
	const uint32_t rq_size = cfg.rq_size;
	const rpma_cq *receives = srq ? srq->receive_cq() : nullptr;

	if (!receives)
		receives = rcq.verbs() ? &rcq : &cq;

	for (const uint32_t inline_size : inline_sizes) {
		ibv_qp_init_attr attr = {
			.qp_context = nullptr,
			.send_cq = cq.verbs(),
			.recv_cq = receives->verbs(),
			.srq = srq ? srq->queue.get() : nullptr,
			.cap = { .max_send_wr = sq_size,
				 .max_recv_wr = rq_size,
				 .max_send_sge = 1,
				 .max_recv_sge = 1,
				 .max_inline_data = inline_size },
			.qp_type = IBV_QPT_RC,
			.sq_sig_all = 0,
		};

		if (rdma_create_qp(cm.id.get(), peer.pd.get(), &attr))
			continue;
		qp = cm.id->qp;
		/* Some devices grant less, and others more. */
		max_inline = rdmaxx::min(inline_size, attr.cap.max_inline_data);
		if (max_inline >= WordRing::word_size)
			return 0;
		return words.open(peer, attr.cap.max_send_wr);
	}
	return FAIL(
		PROVIDER,
		"rdma_create_qp() for %u sends and %u receives (the device allows %d): %m%s",
		sq_size, rq_size, peer.device.max_qp_wr, MemlockHint().text);
}

int rpma_conn::make_queues(const rpma_conn_cfg &cfg)
{
	const rpma_srq *const srq = cfg.srq;
	const uint32_t rcq_size = cfg.rcq_size;

	if (cm.id->verbs != peer.pd->context)
		return FAIL(
			PROVIDER,
			"the connection is on %s, but the peer has another context, of %s",
			cm.id->verbs->device->name,
			peer.pd->context->device->name);

	if (cfg.shared_channel)
		PASS_ON(open_channel(peer, shared_channel));
	PASS_ON(cq.open(peer, cfg.cq_size, shared_channel.get()));
	if (rcq_size && !(srq && srq->receive_cq()))
		PASS_ON(rcq.open(peer, rcq_size, shared_channel.get()));
	return make_qp(cfg, srq);
}

static rpma_conn_event meaning(rdma_cm_event_type type)
{
	static constexpr struct {
		rdma_cm_event_type type;
		rpma_conn_event event;
	} meanings[] = {
		{ RDMA_CM_EVENT_ESTABLISHED, RPMA_CONN_ESTABLISHED },
		{ RDMA_CM_EVENT_REJECTED, RPMA_CONN_REJECTED },
		{ RDMA_CM_EVENT_UNREACHABLE, RPMA_CONN_UNREACHABLE },
		{ RDMA_CM_EVENT_DISCONNECTED, RPMA_CONN_CLOSED },
		{ RDMA_CM_EVENT_TIMEWAIT_EXIT, RPMA_CONN_CLOSED },
		{ RDMA_CM_EVENT_CONNECT_ERROR, RPMA_CONN_LOST },
		{ RDMA_CM_EVENT_DEVICE_REMOVAL, RPMA_CONN_LOST },
	};

	for (const auto &row : meanings)
		if (row.type == type)
			return row.event;
	return RPMA_CONN_UNDEFINED;
}

int rpma_conn_next_event(rpma_conn *conn, rpma_conn_event *event)
{
	Owned<rdma_cm_event> next;

	if (!conn || !event)
		return RPMA_E_INVAL;
	PASS_ON(conn->cm.next_event(next));

	const rpma_conn_event result = meaning(next->event);

	if (result == RPMA_CONN_UNDEFINED) {
		LOG(WARNING, "QP %u: unexpected %s", conn->qp->qp_num,
		    rdma_event_str(next->event));
		return RPMA_E_UNKNOWN;
	}
	LOG(NOTICE, "QP %u: %s, status %d", conn->qp->qp_num,
	    rdma_event_str(next->event), next->status);
	if (result == RPMA_CONN_ESTABLISHED)
		conn->private_data.keep(*next);
	PASS_ON(give_up(next));
	*event = result;
	return 0;
}

int rpma_conn_get_event_fd(const rpma_conn *conn, int *fd)
{
	return conn ? get(&conn->cm, &CmId::fd, fd) : RPMA_E_INVAL;
}

int rpma_conn_get_private_data(const rpma_conn *conn,
			       rpma_conn_private_data *pdata)
{
	return conn ? get(&conn->private_data, &PrivateData::view, pdata) :
		      RPMA_E_INVAL;
}

int rpma_conn_get_qp_num(const rpma_conn *conn, uint32_t *qp_num)
{
	return conn ? get(conn->qp, &ibv_qp::qp_num, qp_num) : RPMA_E_INVAL;
}

int rpma_conn_get_cq(const rpma_conn *conn, rpma_cq **cq_ptr)
{
	return conn ? get(&conn->cq, &rpma_cq::if_open, cq_ptr) : RPMA_E_INVAL;
}

int rpma_conn_get_rcq(const rpma_conn *conn, rpma_cq **rcq_ptr)
{
	return conn ? get(&conn->rcq, &rpma_cq::if_open, rcq_ptr) :
		      RPMA_E_INVAL;
}

int rpma_conn_get_compl_fd(const rpma_conn *conn, int *fd)
{
	if (!conn || !fd)
		return RPMA_E_INVAL;
	if (!conn->shared_channel)
		return RPMA_E_NOT_SHARED_CHNL;
	*fd = conn->shared_channel->fd;
	return 0;
}

int rpma_conn_wait(rpma_conn *conn, int /* flags */, rpma_cq **cq_ptr,
		   bool *is_rcq)
{
	rpma_cq *woken;

	if (!conn || !cq_ptr)
		return RPMA_E_INVAL;
	if (!conn->shared_channel)
		return RPMA_E_NOT_SHARED_CHNL;
	PASS_ON(rpma_cq::wait(conn->shared_channel.get(), woken));
	*cq_ptr = woken;
	if (is_rcq)
		*is_rcq = woken == &conn->rcq;
	return 0;
}

int rpma_conn_apply_remote_peer_cfg(rpma_conn *conn, const rpma_peer_cfg *cfg)
{
	if (!conn || !cfg)
		return RPMA_E_INVAL;
	conn->remote_is_persistent = cfg->direct_write_to_pmem.load();
	return 0;
}

int rpma_conn_disconnect(rpma_conn *conn)
{
	if (!conn)
		return RPMA_E_INVAL;
	if (rdma_disconnect(conn->cm.id.get()))
		return FAIL(PROVIDER, "rdma_disconnect(): %m");
	LOG(NOTICE, "QP %u: disconnecting", conn->qp->qp_num);
	return 0;
}

int rpma_conn_delete(rpma_conn **conn_ptr)
{
	return dispose(conn_ptr);
}
