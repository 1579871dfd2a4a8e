/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/* A request of the 9P core, through as many sendings as it takes. */
#pragma once

#include "transport.hpp"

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
	Ticket ticket;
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
Error send_until_answered(Transport &trans, p9rdma_call &call,
			  Progress &progress);

/* lock_owner.cpp. For a Tlock or a Tgetlock. */
Error send_as_owner(Transport &trans, p9rdma_call &call,
		    const Request &request);

/* resume/lost_locks.cpp. Both fail with lock_lost. */
/* Needs the lock. For a request that has its slot, while any lock is lost. */
Error refuse_if_lost(const Records &records, Progress &progress);
Error check_names(Transport &trans, p9rdma_call &call);

/* resume/reclaim.cpp */
/* Sends @message in the task of @call, whose own request waits meanwhile. */
Error send_in_place_of(Transport &trans, p9rdma_call &call, ConstBytes message,
		       Bytes reply, Progress &progress);
Error restore_fid(Transport &trans, p9rdma_call &call, u32 fid,
		  const Progress &on_behalf);
/* On a new connection: asks for the locks again, and then lets callers go on. */
Error reclaim(Transport &trans, p9rdma_call &call);

/* resume/xattr.cpp */
Error restore_xattr(Transport &trans, p9rdma_call &call, u32 fid);

} // namespace p9rdma
