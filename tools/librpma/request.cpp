// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/* Making connections: endpoints that listen, and requests in both directions. */
#include "config.hpp"
#include "conn.hpp"
#include "srq.hpp"

using namespace rpma;

struct rpma_ep {
	/* The program may delete this before it shuts the endpoint down. */
	rpma_peer &peer;
	CmId cm{};

	int close()
	{
		return try_release(cm.id);
	}

	int fd() const
	{
		return cm.fd();
	}
};

static int check(const rpma_conn_cfg &cfg)
{
	const rpma_srq *const srq = cfg.srq;

	if (cfg.shared_channel && srq && srq->receive_cq())
		return FAIL(
			INVAL,
			"a shared receive queue's own completion queue cannot share a connection's channel");
	return 0;
}

static int make_request(rpma_peer &peer, Box<rpma_conn_req> &req)
{
	req = make<rpma_conn_req>();
	if (req)
		req->conn = make<rpma_conn>(peer);
	return req && req->conn ? 0 : RPMA_E_NOMEM;
}

static int handshake(const rpma_conn_req &req,
		     const rpma_conn_private_data &pdata)
{
	/* The most that the fields hold. For RNR, that means without end. */
	constexpr uint8_t retries = 7;
	rdma_cm_id *const id = req.conn->cm.id.get();
	rdma_conn_param terms = {
		.private_data = pdata.ptr,
		.private_data_len = pdata.len,
		.responder_resources = RDMA_MAX_RESP_RES,
		.initiator_depth = RDMA_MAX_INIT_DEPTH,
		.flow_control = 1,
		.retry_count = retries,
		.rnr_retry_count = retries,
		.srq = 0,
		.qp_num = 0,
	};

	if (req.incoming ? rdma_accept(id, &terms) : rdma_connect(id, &terms))
		return FAIL(PROVIDER,
			    "rdma_%s() with %u bytes of private data: %m",
			    req.incoming ? "accept" : "connect", pdata.len);
	return 0;
}

int rpma_conn_req::close()
{
	int rejected = 0;

	if (incoming && rdma_reject(conn->cm.id.get(), nullptr, 0))
		rejected = FAIL(PROVIDER, "rdma_reject(): %m");
	return first_failure({ rejected, conn->close() });
}

int rpma_conn_req_new(rpma_peer *peer, const char *addr, const char *port,
		      const rpma_conn_cfg *cfg, rpma_conn_req **req_ptr)
{
	const rpma_conn_cfg &settings = or_defaults(cfg);
	Box<rpma_conn_req> req;

	if (!peer || !addr || !port || !req_ptr)
		return RPMA_E_INVAL;
	PASS_ON(check(settings));
	PASS_ON(make_request(*peer, req));
	PASS_ON(req->conn->cm.resolve(addr, port, settings.timeout_ms));
	PASS_ON(req->conn->cm.find_route(settings.timeout_ms));
	PASS_ON(req->conn->make_queues(settings));
	LOG(NOTICE, "QP %u: for '%s', port %s", req->conn->qp->qp_num, addr,
	    port);
	*req_ptr = req.leak();
	return 0;
}

int rpma_conn_req_delete(rpma_conn_req **req_ptr)
{
	return dispose(req_ptr);
}

int rpma_conn_req_get_private_data(const rpma_conn_req *req,
				   rpma_conn_private_data *pdata)
{
	return req ? get(&req->conn->private_data, &PrivateData::view, pdata) :
		     RPMA_E_INVAL;
}

int rpma_conn_req_connect(rpma_conn_req **req_ptr,
			  const rpma_conn_private_data *pdata,
			  rpma_conn **conn_ptr)
{
	if (!req_ptr || !*req_ptr)
		return RPMA_E_INVAL;
	if (!conn_ptr || (pdata && (!pdata->ptr || !pdata->len))) {
		dispose(req_ptr);
		return RPMA_E_INVAL;
	}

	const Box<rpma_conn_req> req(rdmaxx::take(*req_ptr));

	PASS_ON(handshake(*req, pdata ? *pdata : rpma_conn_private_data{}));
	*conn_ptr = req->conn.leak();
	return 0;
}

int rpma_ep_listen(rpma_peer *peer, const char *addr, const char *port,
		   rpma_ep **ep_ptr)
{
	if (!peer || !addr || !port || !ep_ptr)
		return RPMA_E_INVAL;

	auto ep = make<rpma_ep>(*peer);

	if (!ep)
		return RPMA_E_NOMEM;
	PASS_ON(ep->cm.bind(addr, port));
	/* A backlog of 0 is the largest that the system allows. */
	if (rdma_listen(ep->cm.id.get(), 0))
		return FAIL(PROVIDER, "rdma_listen() on '%s', port %s: %m",
			    addr, port);
	LOG(NOTICE, "listening on '%s', port %s", addr, port);
	*ep_ptr = ep.leak();
	return 0;
}

int rpma_ep_shutdown(rpma_ep **ep_ptr)
{
	return dispose(ep_ptr, OnFailure::keep);
}

int rpma_ep_get_fd(const rpma_ep *ep, int *fd)
{
	return get(ep, &rpma_ep::fd, fd);
}

int rpma_ep_next_conn_req(rpma_ep *ep, const rpma_conn_cfg *cfg,
			  rpma_conn_req **req_ptr)
{
	const rpma_conn_cfg &settings = or_defaults(cfg);
	Box<rpma_conn_req> req;
	Owned<rdma_cm_event> event;

	if (!ep || !req_ptr)
		return RPMA_E_INVAL;
	PASS_ON(check(settings));
	PASS_ON(ep->cm.next_event(event));
	if (event->event != RDMA_CM_EVENT_CONNECT_REQUEST)
		return FAIL(INVAL, "the endpoint got %s, and not a request",
			    rdma_event_str(event->event));

	/* On a failure from here on, destroying this rejects the request. */
	Owned<rdma_cm_id> id(event->id);

	PASS_ON(make_request(ep->peer, req));
	req->incoming = true;
	req->conn->private_data.keep(*event);
	PASS_ON(give_up(event));
	PASS_ON(req->conn->cm.adopt(rdmaxx::move(id)));
	PASS_ON(req->conn->make_queues(settings));
	*req_ptr = req.leak();
	return 0;
}
