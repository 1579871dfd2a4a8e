/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/* Settings. Threads may share them, so each is atomic. */
#pragma once

#include <atomic>

#include "librpma.h"

struct rpma_peer_cfg {
	std::atomic<bool> direct_write_to_pmem = false;
};

struct rpma_conn_cfg {
	std::atomic<int> timeout_ms = RPMA_DEFAULT_TIMEOUT_MS;
	std::atomic<uint32_t> sq_size = 10;
	std::atomic<uint32_t> rq_size = 10;
	std::atomic<uint32_t> cq_size = 10;
	std::atomic<uint32_t> rcq_size = 0;
	std::atomic<bool> shared_channel = false;
	std::atomic<rpma_srq *> srq = nullptr;
};

struct rpma_srq_cfg {
	std::atomic<uint32_t> rq_size = 20;
	std::atomic<uint32_t> rcq_size = 20;
};

namespace rpma
{

template <typename Config> const Config &or_defaults(const Config *cfg)
{
	static constexpr Config defaults;

	return cfg ? *cfg : defaults;
}

} // namespace rpma
