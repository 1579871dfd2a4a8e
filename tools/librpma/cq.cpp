// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
#include "cq.hpp"

#include <climits>

#include "peer.hpp"

using namespace rpma;

static int arm(ibv_cq *cq)
{
	if (failed(ibv_req_notify_cq(cq, 0)))
		return FAIL(PROVIDER, "ibv_req_notify_cq(): %m");
	return 0;
}

int rpma::open_channel(const rpma_peer &peer, Owned<ibv_comp_channel> &channel)
{
	channel.reset(ibv_create_comp_channel(peer.pd->context));
	return channel ? 0 : FAIL(PROVIDER, "ibv_create_comp_channel(): %m");
}

int rpma_cq::open(const rpma_peer &peer, uint32_t size,
		  ibv_comp_channel *shared)
{
	const int entries =
		static_cast<int>(rdmaxx::min<uint32_t>(size, INT_MAX));

	if (!shared)
		PASS_ON(open_channel(peer, own_channel_));
	cq_.reset(ibv_create_cq(peer.pd->context, entries, this,
				shared ? shared : own_channel_.get(), 0));
	if (!cq_)
		return FAIL(
			PROVIDER,
			"ibv_create_cq() of %u entries (the device allows %d): %m%s",
			size, peer.device.max_cqe, MemlockHint().text);
	return arm(cq_.get());
}

int rpma_cq::close()
{
	if (const uint32_t events = events_.exchange(0))
		ibv_ack_cq_events(cq_.get(), events);
	return first_failure({ give_up(cq_), give_up(own_channel_) });
}

int rpma_cq::wait(ibv_comp_channel *channel, rpma_cq *&woken)
{
	ibv_cq *cq;
	void *context;

	if (ibv_get_cq_event(channel, &cq, &context)) [[unlikely]] {
		if (errno != EAGAIN && errno != EINTR)
			LOG(ERROR, "ibv_get_cq_event(): %m");
		return RPMA_E_NO_COMPLETION;
	}
	woken = static_cast<rpma_cq *>(context);
	woken->events_.fetch_add(1, std::memory_order_relaxed);
	return arm(cq);
}

int rpma_cq_get_fd(const rpma_cq *cq, int *fd)
{
	return get(cq, &rpma_cq::fd, fd);
}

[[gnu::flatten]] int rpma_cq_wait(rpma_cq *cq)
{
	if (!cq)
		return RPMA_E_INVAL;
	if (!cq->own_channel())
		return RPMA_E_SHARED_CHANNEL;
	return rpma_cq::wait(cq->own_channel(), cq);
}

int rpma_cq_get_wc(rpma_cq *cq, int max, ibv_wc *wc, int *count)
{
	if (!cq || !wc || max < 1 || (max > 1 && !count))
		return RPMA_E_INVAL;

	const int taken = ibv_poll_cq(cq->verbs(), max, wc);

	if (!taken)
		return RPMA_E_NO_COMPLETION;
	if (taken < 0)
		return FAIL(PROVIDER, "ibv_poll_cq() returned %d", taken);
	if (count)
		*count = taken;
	return 0;
}
