/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/* What a mount of the file system keeps, above its session. */
#pragma once

#include "lock_owners.hpp"
#include "notifier.hpp"

/* The session's lock guards it. It keeps nothing for a file that is not open. */
struct p9rdma_fs : rdmaxx::Immovable {
	static constexpr u32 root_fid = 0;

	explicit p9rdma_fs(p9rdma::Session *of)
		: session(*of), files(*of), writes(*this, *of),
		  notifier(*of, files, writes)
	{
	}

	p9rdma::Session &session;
	p9rdma::OpenFiles files;
	p9rdma::WriteDelegations writes;
	p9rdma::LockOwners lock_owners;
	p9rdma::Notifier notifier;
	u32 most_data = 0; /* in one request */
	/* Of an async export: changes that were asked for, and those that a Tsyncfs covers. */
	u64 changes = 0, synced_changes = 0;
	bool is_async = false;
};
