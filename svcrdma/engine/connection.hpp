/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/* The engine's side of one connection. boundary.h has the locking rules. */
#pragma once

#include "call.hpp"
#include "memory/pools.hpp"
#include "protocol/conn_params.hpp"
#include "receiver.hpp"
#include "sender.hpp"
#include "server.hpp"
#include "timing.hpp"

namespace svcrdma
{

/* All that holds on to the device. It ends at the shutdown. */
struct Queues {
	/* Posts @works, and finishes whatever is found to have completed. */
	Error submit(Works &works);
	void finish(Works &done);
	/* Releases what @call still holds, now that it is not nfsd's. */
	void take_back(Call &call);

	/* These come first, so that they outlast what was mapped through them. */
	DeviceReference device;
	Handle<ib_pd, rdmaxx_pd_destroy> own_pd; /* if the device shares none */
	Receiver receiver;
	Handle<rdmaxx_qp, rdmaxx_qp_destroy> qp;
	HeldCharge held_charge; /* uncharged after the pages go */
	Pools pools; /* so that sinks outlast the Sender's Reads */
	Sender sender;
	/* These belong to the one caller of svcrdma_next(). */
	List<Call> ready;
	List<Call> waiting; /* for max_held_kb, or for an earlier call */
	u32 gss_calls = 0; /* that have a gss_order */
	u64 last_gss_order = 0;
	u64 least_gss_order = 0; /* none has a lower one */
	bool failed = false; /* later completions prove nothing */
	bool owes_reply = false; /* to a dropped call; the tick reads it too */
};

} // namespace svcrdma

/* Lasts until nfsd lets go, which can be long after the device has gone. */
struct svcxprt_rdma {
	svcrdma_xprt *xprt = nullptr;
	svcrdma_server *server = nullptr;
	svcrdma::ConnParams params{};
	u32 accepted_ms = 0;
	bool is_accepted = false;
	bool is_flushed = false;
	bool has_dropped = false; /* a credit's flag of that name may be set */
	svcrdma::Timing timing;
	/* After the shutdown it owns their calls, which nfsd had at the time. */
	rdmaxx::Array<svcrdma::Credit> credits;
	rdmaxx::Box<svcrdma::Queues> queues;
};

namespace svcrdma
{

using Connection = svcxprt_rdma;

/*
 * Closes the connection for @error, and returns it as an errno. Whoever finds a
 * connection closed leaves the cause, if there is one, to the one that closed it.
 */
inline int close_on(Connection &connection, Error error)
{
	if (error == Error::none) [[likely]]
		return 0;
	if (error != Error::closed)
		svcrdma_close(connection.xprt, error, 0);
	return to_errno(error);
}

/* For the poller. If false, the Receive is still the caller's. */
bool take_in(const rdmaxx_received &received);

/*
 * Runs @step until it has the memory that it needs, as nfsd does for its own. A
 * mapping also fails when memory is short, but may fail for good.
 */
template <typename Step>
Error retry_while_short(Connection &connection, Step step)
{
	for (u32 waited_ms = 0;; waited_ms += SVCRDMA_MEMORY_WAIT_MS) {
		const Error error = step();

		if (error != Error::no_memory &&
		    (error != Error::dma_map ||
		     waited_ms >= svcrdma_stall_timeout_ms())) [[likely]]
			return error;
		if (!waited_ms)
			svcrdma_count(connection.xprt,
				      svcrdma_stat_memory_waits, 1);
		if (!svcrdma_wait_for_memory(connection.xprt))
			return Error::closed;
	}
}

/* admission.cpp, for the one caller of svcrdma_next(). */
/* Whether a call that has been examined may go on. If not, it is set aside. */
bool admit(Connection &connection, Call &call);
/* Makes ready those that were set aside and now may go on. */
void admit_waiting(Connection &connection);
/* @call has all of its bytes, and no later one will reach nfsd before it. */
void note_ready(Queues &queues, Call &call);

/* dropped.cpp */
/* For the one caller of svcrdma_next(), when has_dropped is set. */
Error take_back_dropped(Connection &connection);
/* Whether a reply is owed. Fails with dropped once it is time to close. */
Result<bool> check_dropped(const Connection &connection, u32 now_ms);

/* Parses a call that has just arrived, and sets its fault and what it holds. */
void examine(Connection &connection, Call &call);
/* Never sleeps. False if there are none, or if starting them needs a thread. */
Result<bool> try_start_reads(Connection &connection, Call &call);

/* Answers @call with RDMA_ERROR, and logs @cause. */
Error refuse(Connection &connection, Call &call, Error cause);

} // namespace svcrdma
