// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
#include "srq.hpp"

#include "config.hpp"
#include "peer.hpp"

using namespace rpma;

int rpma_srq_new(rpma_peer *peer, rpma_srq_cfg *cfg, rpma_srq **srq_ptr)
{
	if (!peer || !srq_ptr)
		return RPMA_E_INVAL;

	const uint32_t rq_size = or_defaults(cfg).rq_size;
	const uint32_t rcq_size = or_defaults(cfg).rcq_size;
	ibv_srq_init_attr wanted = {};
	auto srq = make<rpma_srq>();

	if (!srq)
		return RPMA_E_NOMEM;
	wanted.attr.max_wr = rq_size;
	wanted.attr.max_sge = 1;
	srq->queue.reset(ibv_create_srq(peer->pd.get(), &wanted));
	if (!srq->queue)
		return FAIL(
			PROVIDER,
			"ibv_create_srq() of %u entries (the device allows %d): %m%s",
			rq_size, peer->device.max_srq_wr, MemlockHint().text);
	if (rcq_size)
		PASS_ON(srq->rcq.open(*peer, rcq_size, nullptr));
	*srq_ptr = srq.leak();
	return 0;
}

int rpma_srq_delete(rpma_srq **srq_ptr)
{
	return dispose(srq_ptr);
}

int rpma_srq_get_rcq(const rpma_srq *srq, rpma_cq **rcq_ptr)
{
	return get(srq, &rpma_srq::receive_cq, rcq_ptr);
}
