/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
#pragma once

#include <functional>

#include <p9rdma/fs/boundary.h>

struct FakeFs {
	static inline std::function<void(p9rdma_io &)> on_io_done;
	static inline std::function<void(p9rdma_lock_waiter &)> on_woken;
};
