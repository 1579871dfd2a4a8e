// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/* The engine as one unit. Documentation/design/cxx.md says why. */
// NOLINTBEGIN(bugprone-suspicious-include)
#include <common/client/connector.cpp>
#include <common/client/endpoint.cpp>
#include <common/client/region.cpp>
#include <common/client/watchdog.cpp>

#include "engine/call.cpp"
#include "engine/completions.cpp"
#include "engine/conn_params.cpp"
#include "engine/connect.cpp"
#include "engine/connection.cpp"
#include "engine/fid_table.cpp"
#include "engine/lock_owner.cpp"
#include "engine/message.cpp"
#include "engine/opening.cpp"
#include "engine/placement.cpp"
#include "engine/resume/held_locks.cpp"
#include "engine/resume/lost_locks.cpp"
#include "engine/resume/reclaim.cpp"
#include "engine/resume/records.cpp"
#include "engine/resume/xattr.cpp"
#include "engine/send.cpp"
#include "engine/sender.cpp"
#include "engine/transport.cpp"
// NOLINTEND(bugprone-suspicious-include)
