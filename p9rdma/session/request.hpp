/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/* A request of the 9P core, through as many sendings as it takes. */
#pragma once

#include "session.hpp"

namespace p9rdma
{

/* What lasts from one sending to the next. */
struct Progress {
	enum Next : u8 {
		done,
		resend, /* on the next connection */
		restore, /* the missing fid first */
		pause, /* for the server's grace period */
		check_names, /* for a file that has lost a lock */
	};

	Request request;
	SequenceSlot slot;
	Outcome outcome = Outcome::unsent;
	Next next = done;
	u32 missing_fid = no_fid;
	u64 names_checked = 0; /* with that instance of the server */
	bool sets_xattr = false; /* as a Tclunk */
	bool is_own = false; /* the transport's, and safe to repeat */
	bool is_reclaim = false; /* it goes ahead of all, and only once */
};

/* These run without the lock. */

/* call.cpp */
Error send_until_answered(Session &session, p9rdma_call &call,
			  Progress &progress);

/* lock_owner.cpp. For a Tlock or a Tgetlock. */
Error send_as_owner(Session &session, p9rdma_call &call,
		    const Request &request);

/* resume/lost_locks.cpp. Both fail with lock_lost. */
/* Needs the lock. For a request that has its slot, while any lock is lost. */
Error refuse_if_lost(const RecoveryState &recovery, Progress &progress);
Error check_names(Session &session, p9rdma_call &call);

/* resume/reclaim.cpp */
/* Sends @message in the task of @call, whose own request waits meanwhile. */
Error send_in_place_of(Session &session, p9rdma_call &call, ConstBytes message,
		       Bytes reply, Progress &progress);
Error restore_fid(Session &session, p9rdma_call &call, u32 fid,
		  const Progress &on_behalf);
/* On a new connection: asks for the locks again, and then lets callers go on. */
Error reclaim(Session &session, p9rdma_call &call);

/* resume/xattr.cpp */
Error restore_xattr(Session &session, p9rdma_call &call, u32 fid);

} // namespace p9rdma
