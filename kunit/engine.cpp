// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/* The parts of the engines that need no adaptor, as the suites test them. */
// NOLINTBEGIN(bugprone-suspicious-include)
#include <common/rpcrdma/chunks.cpp>
#include <svcrdma/engine/protocol/call_plan.cpp>
#include <svcrdma/engine/protocol/header.cpp>
#include <svcrdma/engine/protocol/reply_plan.cpp>
#include <svcrdma/engine/protocol/conn_params.cpp>
// NOLINTEND(bugprone-suspicious-include)
