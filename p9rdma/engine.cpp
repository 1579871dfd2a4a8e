// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/* The engine as one unit. Documentation/design/cxx.md says why. */
// NOLINTBEGIN(bugprone-suspicious-include)
#include <common/client/connector.cpp>
#include <common/client/endpoint.cpp>
#include <common/client/region.cpp>
#include <common/client/watchdog.cpp>

#include "fs/engine/attributes.cpp"
#include "fs/engine/call.cpp"
#include "fs/engine/delegations.cpp"
#include "fs/engine/locks.cpp"
#include "fs/engine/mounting.cpp"
#include "fs/engine/names.cpp"
#include "fs/engine/notifier.cpp"
#include "fs/engine/open_files.cpp"
#include "fs/engine/opening.cpp"
#include "fs/engine/transfer.cpp"
#include "fs/engine/write_delegation.cpp"
#include "fs/engine/write_delegations.cpp"
#include "link/completions.cpp"
#include "link/conn_params.cpp"
#include "link/connection.cpp"
#include "link/message.cpp"
#include "link/placement.cpp"
#include "link/send.cpp"
#include "link/sender.cpp"
#include "session/caller.cpp"
#include "session/connect.cpp"
#include "session/held_locks.cpp"
#include "session/marshal.cpp"
#include "session/prerequisite.cpp"
#include "session/reclaim.cpp"
#include "session/recovery_state.cpp"
#include "session/replies.cpp"
#include "session/request.cpp"
#include "session/session.cpp"
#include "session/syncfs.cpp"
#ifdef P9RDMA_V9FS
#include "v9fs/engine/call.cpp"
#include "v9fs/engine/fid_table.cpp"
#include "v9fs/engine/folder.cpp"
#include "v9fs/engine/lock_owner.cpp"
#include "v9fs/engine/opening.cpp"
#include "v9fs/engine/prefetch.cpp"
#endif
// NOLINTEND(bugprone-suspicious-include)
