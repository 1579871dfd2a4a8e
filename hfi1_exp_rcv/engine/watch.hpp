/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/* One registered buffer. A single notifier serves all of its entries. */
#pragma once

#include "context.hpp"

struct exp_rcv_watch : rdmaxx::Immovable {
	exp_rcv_watch(exp_rcv_file *owner, u64 start)
		: file(owner), mm(exp_rcv_current_mm()), address(start)
	{
	}

	exp_rcv_watch *next = nullptr;
	exp_rcv_file *const file;
	mm_struct *const mm;
	const u64 address;

	bool remapped = false; /* atomic: perhaps, since the last read */

	/* Under the context's lock. */
	u32 entries = 0; /* which own the watch between them */
	bool unmapped = false; /* in any part */
	bool exited = false;
	bool queued = false; /* by list_remapped(), through @next */
	exp_rcv::BitSet<exp_rcv::max_groups> groups; /* that it ever used */

	/* Last, to go first. Dropping it waits for the context's lock. */
	rdmaxx::Handle<exp_rcv_notifier, exp_rcv_notifier_remove> notifier;
};
