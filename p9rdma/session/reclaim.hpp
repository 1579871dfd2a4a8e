/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/* Giving a server that has restarted our locks again. */
#pragma once

#include "session.hpp"

namespace p9rdma
{

/* Without the lock, on a new connection. Then it lets other requests go on. */
Error reclaim(Session &session, p9rdma_caller *worker);

} // namespace p9rdma
