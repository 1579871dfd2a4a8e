/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/* What the options, the device and the server allow a mount between them. */
#pragma once

#include <common/client/region.hpp>
#include <p9rdma/boundary.h>
#include <rdmaxx/9p/wire.hpp>

namespace p9rdma
{

using namespace rdmaxx::client;

struct ConnParams {
	/* Settled before connecting. */
	rdmaxx_qp_size queues{};
	u32 window = 0; /* requests in flight */
	RegionRules regions; /* with none, the extension is not offered */
	rdmaxx_driver driver = RDMAXX_DRIVER_OTHER;
	bool iwarp = false;
	bool offers_resuming = false;

	/* Settled by the server's answer. */
	bool extended = false;
	bool resumes = false;
	bool folds = false;
	ServerState server{}; /* if it resumes */
	bool may_read = false; /* on iWARP, for the probe */
	u32 credits = 0;
	u32 msize = 0;
	u32 buffer_size = 0; /* for a Send, and for a Receive */
};

Error check_options(const p9rdma_options &options);
Result<ConnParams> propose_params(const p9rdma_options &options,
				  const rdmaxx_device_limits &device);
Error settle_params(ConnParams &params, const p9rdma_options &options,
		    const rdmaxx_cm_event &established);
Error reason_for_rejection(const rdmaxx_cm_event &rejected);

} // namespace p9rdma
