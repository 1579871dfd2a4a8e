// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/* The parts of p9rdma's engine that need no adaptor. */
// NOLINTBEGIN(bugprone-suspicious-include)
#include <p9rdma/link/message.cpp>
// NOLINTEND(bugprone-suspicious-include)
