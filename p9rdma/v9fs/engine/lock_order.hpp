/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/*
 * The requests in progress that may speak for a lock's owner other than their own.
 * If that owner's next lock overtook one of them, the server would undo the lock.
 */
#pragma once

#include <p9rdma/boundary.h>
#include <p9rdma/session/held_locks.hpp>

namespace p9rdma
{

/* Each function needs the mount's lock. */
class LockOrder {
public:
	struct Turn {
		Turn *next = nullptr;
		p9rdma_caller *waiter =
			nullptr; /* to wake when another leaves */
		LockRange range{}; /* whose owner is the process */
	};

	void enter(Turn &turn)
	{
		turns_.push_back(&turn);
	}

	/* Whether none before it could be for the same description or process. */
	bool is_first(const Turn &turn) const
	{
		const Turn *at = turns_.front();

		while (at && !may_share_owner(*at, turn))
			at = at->next;
		return at == &turn;
	}

	/* Does nothing if it has left. */
	void leave(Turn &turn)
	{
		turns_.remove(&turn);
		for (const Turn *at = turns_.front(); at; at = at->next) {
			if (at->waiter && may_share_owner(*at, turn))
				p9rdma_wake(at->waiter);
		}
	}

private:
	static bool may_share_owner(const Turn &a, const Turn &b)
	{
		return a.range.file == b.range.file &&
		       (a.range.fid == b.range.fid ||
			a.range.owner == b.range.owner);
	}

	List<Turn> turns_;
};

} // namespace p9rdma
