/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/* What a mount keeps for the kernel's 9P client, above its session. */
#pragma once

#include "fid_table.hpp"
#include "folder.hpp"
#include "lock_order.hpp"
#include "opening.hpp"

/* The session's lock guards it. */
struct p9rdma_v9fs : rdmaxx::Immovable {
	p9rdma_v9fs(p9rdma::Session *of, bool caches)
		: session(*of), fids(*of), folder(*of, fids),
		  caches_writes(caches)
	{
	}

	p9rdma::Session &session;
	p9rdma::FidTable fids;
	p9rdma::Folder folder;
	p9rdma::LockOrder lock_order;
	p9rdma::Retries retries;
	const bool caches_writes;
};

namespace p9rdma
{

using Client = p9rdma_v9fs;

/* Both run without the lock, and leave the reply in @call. */

/* call.cpp. Sends @message, which is @call's own or takes its place. */
Error send_and_wait(Client &client, p9rdma_call &call, ConstBytes message,
		    const p9::Summary &summary);
/* lock_owner.cpp. For a Tlock or a Tgetlock. */
Error send_as_owner(Client &client, p9rdma_call &call,
		    const p9::Summary &summary);

} // namespace p9rdma
