/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/* A mount: what is left when its connection has gone. */
#pragma once

#include <common/client/connector.hpp>
#include <common/client/outage.hpp>

#include <p9rdma/v9fs/engine/fid_table.hpp>
#include "kill_timeout.hpp"
#include <p9rdma/v9fs/engine/opening.hpp>
#include "recovery_state.hpp"

namespace p9rdma
{

/* A caller that waits for a credit. */
struct Waiter {
	Waiter *next = nullptr;
	p9rdma_call *call = nullptr;
	SequenceSlot *slot = nullptr; /* if it needs one */
	u64 since_us = 0; /* if it has had to wait */
	/* Its own, once admitted. */
	RequestBuffers *buffers = nullptr;
	Connection *connection = nullptr;
};

enum class MountPhase : u8 { mounting, open, reconnecting, ended };

} // namespace p9rdma

/**
 * struct p9_trans_rdma - one 9P mount's RDMA transport
 * @mount: the adaptor's side, with the 9P client
 * @cm: the server's address and port, and cm_done, which each connection event
 *	that changes the state completes
 * @req_lock: guards every other member, and so the active requests
 * @options: sq_depth, rq_depth, port and privport as mounted, and timeout_ms,
 *	which bounds the whole of connecting
 * @connection: the state, the connection manager's ID, the protection domain,
 *	queue pair and completion queue, and the credits. Those block a sender when
 *	either queue is full, and count excess_rc, the Receives left posted by
 *	requests that got no reply. Reconnecting replaces it.
 * @phase: whether callers go on, wait for a new connection, or fail
 * @outage: how long they have waited
 * @recovery: what the server needs to be told if it has restarted
 * @waiters: the callers that wait for a credit, in order
 * @fids: the fids that the 9P core must not reuse yet
 * @kill_timeout: the dying tasks that have given up waiting
 * @retries: the tasks that are about to open a name again
 * @is_connecting: whether a task is using the device to connect, without the lock
 * @source_port: the kind that its connections are from
 * @ticking: whether p9rdma_on_tick() is due
 */
struct p9_trans_rdma : rdmaxx::Immovable {
	p9_trans_rdma(const p9rdma_objects *objects,
		      const p9rdma_options *chosen)
		: mount(objects->mount), cm(objects->cm),
		  req_lock(objects->req_lock), options(*chosen),
		  fids(mount, connection)
	{
	}

	p9rdma_mount *const mount;
	rdmaxx_cm *const cm;
	mutex *const req_lock;
	const p9rdma_options options;

	rdmaxx::Box<p9rdma::Connection> connection;
	p9rdma::MountPhase phase = p9rdma::MountPhase::mounting;
	p9rdma::Outage outage;
	p9rdma::RecoveryState recovery;
	rdmaxx::List<p9rdma::Waiter> waiters;
	p9rdma::FidTable fids;
	p9rdma::KillTimeout kill_timeout;
	p9rdma::Retries retries;
	bool is_connecting = true;
	p9rdma::SourcePort source_port =
		options.privport ? p9rdma::SourcePort::privileged :
				   p9rdma::SourcePort::privileged_if_free;
	bool ticking = false;
};

namespace p9rdma
{

using Session = p9_trans_rdma;

class [[nodiscard]] Lock : Immovable {
public:
	explicit Lock(Session &session) : mutex_(session.req_lock)
	{
		rdmaxx_mutex_lock(mutex_);
	}

	~Lock()
	{
		rdmaxx_mutex_unlock(mutex_);
	}

private:
	mutex *mutex_;
};

/* All of these need the lock. */

/* The mount then reconnects, if it can. Only the first cause counts. */
void end_connection(Session &session, Error cause, u32 status = 0);
void end_mount(Session &session, Error cause, u32 status = 0);
/* Ends an outage, unless the new connection has failed too. */
Error resume(Session &session);

inline void fail_on(Session &session, Error cause)
{
	if (cause != Error::none) [[unlikely]]
		end_connection(session, cause);
}

/* False if there is no credit or no sequence slot, or memory is short. */
bool admit(Session &session, Waiter &waiter);
/* Lets through all that waits and now can: Tflush, Tclunk, then callers. */
void admit_those_waiting(Session &session);

inline void admit_waiting(Session &session)
{
	if (session.connection->has_flushes() || session.fids.holds_any() ||
	    !session.waiters.empty())
		admit_those_waiting(session);
}

/* Handles the completions that have come, and whatever waited for them. */
void poll(Session &session);

inline void poll_if_signalled(Session &session)
{
	if (p9rdma_take_signal(session.mount))
		poll(session);
}

inline void start_ticking(Session &session)
{
	if (!session.ticking)
		p9rdma_schedule_tick(session.mount);
	session.ticking = true;
}

} // namespace p9rdma
