// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
#include "peer.hpp"

using namespace rpma;

static int query(ibv_context *context, DeviceLimits &limits)
{
	/* Global and persistent; libibverbs has no names for these bits. */
	constexpr uint64_t flush_caps = 3ULL << 38;
	constexpr uint32_t paged_ops = IBV_ODP_SUPPORT_READ |
				       IBV_ODP_SUPPORT_WRITE;
	ibv_device_attr_ex attr = {};

	if (failed(ibv_query_device_ex(context, nullptr, &attr)))
		return FAIL(PROVIDER, "ibv_query_device_ex(): %m");

	const ibv_odp_caps &odp = attr.odp_caps;

	limits = {
		.on_demand_paging = (odp.general_caps & IBV_ODP_SUPPORT) &&
				    (odp.per_transport_caps.rc_odp_caps &
				     paged_ops) == paged_ops,
		.native_flush = (attr.device_cap_flags_ex & flush_caps) ==
				flush_caps,
		.max_qp_wr = attr.orig_attr.max_qp_wr,
		.max_srq_wr = attr.orig_attr.max_srq_wr,
		.max_cqe = attr.orig_attr.max_cqe,
	};
	return 0;
}

int rpma_peer::make_sink()
{
	auto fresh = make<OwnMemory>();
	OwnMemory *none = nullptr;

	if (!fresh)
		return RPMA_E_NOMEM;
	PASS_ON(fresh->open(*this, flush_size, RPMA_MR_USAGE_READ_DST));

	/* If another thread was quicker, use its sink and drop this one. */
	if (sink.compare_exchange_strong(none, fresh.get()))
		static_cast<void>(fresh.leak());
	return 0;
}

int rpma_peer::close()
{
	/* The device would refuse too, but only once the sink was gone. */
	if (const size_t count = connections)
		return FAIL(PROVIDER,
			    "the peer still has %zu connections or requests",
			    count);
	if (OwnMemory *const made = sink) {
		PASS_ON(made->region.close());
		destroy(sink.exchange(nullptr));
	}
	return try_release(pd);
}

int rpma_utils_ibv_context_is_odp_capable(ibv_context *device, int *capable)
{
	DeviceLimits limits;

	if (!device || !capable)
		return RPMA_E_INVAL;
	PASS_ON(query(device, limits));
	*capable = limits.on_demand_paging;
	return 0;
}

int rpma_peer_new(ibv_context *device, rpma_peer **peer_ptr)
{
	if (!device || !peer_ptr)
		return RPMA_E_INVAL;

	auto peer = make<rpma_peer>();

	if (!peer)
		return RPMA_E_NOMEM;
	PASS_ON(query(device, peer->device));

	errno = 0;
	peer->pd.reset(ibv_alloc_pd(device));
	if (!peer->pd) {
		LOG(ERROR, "ibv_alloc_pd(): %m");
		if (errno == ENOMEM)
			return RPMA_E_NOMEM;
		return errno ? RPMA_E_PROVIDER : RPMA_E_UNKNOWN;
	}
	*peer_ptr = peer.leak();
	return 0;
}

int rpma_peer_delete(rpma_peer **peer_ptr)
{
	return dispose(peer_ptr, OnFailure::keep);
}
