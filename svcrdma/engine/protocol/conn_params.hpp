/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/* What a connection runs on: our wishes, cut to the device and the client. */
#pragma once

#include <common/rpcrdma/private_data.hpp>
#include <svcrdma/boundary.h>
#include <svcrdma/engine/namespace.hpp>

namespace svcrdma
{

struct ConnParams {
	/* A Receive has call_inline bytes, and a Send buffer reply_inline. */
	svcrdma_conn_info info;
	u32 max_message;
	u32 write_fragments; /* per work request */
	u32 read_fragments;
	rdmaxx_qp_size qp;
	u8 reads_in_flight;
	bool read_needs_region;
	/* In a Read of their own, as a region has no room for a gap. */
	bool partial_pages_apart;
	bool offer_invalidation;
	bool invalidate; /* both sides offered it */
	bool needs_aligned_writes;
};

/* Fails with device_too_small. Private data that makes no sense is ignored. */
Result<ConnParams> negotiate(const rdmaxx_device_limits &device,
			     const svcrdma_request &request);

wire::PrivateData our_private_data(const ConnParams &params);

} // namespace svcrdma
