/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/* A mount: what is left when its connection has gone. */
#pragma once

#include <common/client/connector.hpp>
#include <common/client/outage.hpp>
#include <p9rdma/link/connection.hpp>

#include "kill_timeout.hpp"
#include "recovery_state.hpp"

namespace p9rdma
{

/* A request that waits for a credit, or for its time to ask again. */
struct Waiter {
	Waiter *next = nullptr;
	Task *task = nullptr;
	SequenceSlot *slot = nullptr; /* if it needs one */
	u64 since_us = 0; /* if it has had to wait */
	/* Its own, from its admission until it lets go of both. */
	RequestBuffers *buffers = nullptr;
	Connection *connection = nullptr;
	bool is_paused = false;
};

enum class MountPhase : u8 { mounting, open, reconnecting, ended };

} // namespace p9rdma

/**
 * struct p9_trans_rdma - one 9P mount's RDMA transport
 * @mount: the adaptor's side
 * @cm: the server's address and port, and cm_done, which each connection event
 *	that changes the state completes
 * @req_lock: guards every other member, and so the active requests
 * @options: sq_depth, rq_depth, port and privport as mounted, and timeout_ms,
 *	which bounds the whole of connecting
 * @connection: the state, the connection manager's ID, the protection domain,
 *	queue pair and completion queue, and the credits. Those block a sender when
 *	either queue is full, and count excess_rc, the Receives left posted by
 *	requests that got no reply. Reconnecting replaces it.
 * @phase: whether requests go on, wait for a new connection, or fail
 * @outage: how long they have waited
 * @recovery: what the server needs to be told if it has restarted
 * @run_queue: the requests that can go on, and that no caller waits for
 * @waiters: the requests that wait for a credit, in order
 * @paused: those that the server has told to ask again later
 * @kill_timeout: the dying tasks that have given up waiting
 * @connections_lost: how many have ended, and were to be replaced
 * @ticks: how many times p9rdma_on_tick() has run
 * @observer: if set, it is woken by each of those, and when a connection ends
 * @sleeper: if set, the next p9rdma_on_pause_over() wakes it, and unsets it
 * @is_only_listening: whether there is a Tnotify, and no task waits for it
 * @is_extended: whether the server has our extension, once it is mounted
 * @resumes: whether it keeps a session across connections, likewise
 * @is_syncing: whether a Tsyncfs of our own is in progress
 * @is_connecting: whether a task is using the device to connect, without the lock
 * @source_port: the kind that its connections are from
 * @ticking: whether p9rdma_on_tick() is due
 */
struct p9_trans_rdma : rdmaxx::Immovable {
	p9_trans_rdma(const p9rdma_objects *objects,
		      const p9rdma_options *chosen)
		: mount(objects->mount), cm(objects->cm),
		  req_lock(objects->req_lock), options(*chosen)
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
	p9rdma::RunQueue run_queue;
	rdmaxx::List<p9rdma::Waiter> waiters;
	rdmaxx::List<p9rdma::Waiter> paused;
	p9rdma::KillTimeout kill_timeout;
	u32 connections_lost = 0;
	u32 ticks = 0;
	p9rdma::Task *observer = nullptr;
	p9rdma::Task *sleeper = nullptr;
	bool is_only_listening = false;
	bool is_extended = false;
	bool resumes = false;
	bool is_syncing = false;
	bool is_connecting = true;
	p9rdma::SourcePort source_port =
		options.privport ? p9rdma::SourcePort::privileged :
				   p9rdma::SourcePort::privileged_if_free;
	bool ticking = false;
};

namespace p9rdma
{

using Session = p9_trans_rdma;

/* A failed link was counted, under its own cause, when it failed. */
inline Error counted(const Session &session, Error error)
{
	if (error != Error::none && error != Error::link_failed)
		p9rdma_count_error(session.mount, error);
	return error;
}

/* The rest need the lock. */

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
/* Lets through all that waits and now can: each Tflush, then requests. */
void admit_those_waiting(Session &session);

inline void admit_waiting(Session &session)
{
	if (session.connection->has_flushes() || !session.waiters.empty())
		admit_those_waiting(session);
}

/* syncfs.cpp. Has the server sync, so that we can forget the files written. */
void start_syncfs(Session &session);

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
