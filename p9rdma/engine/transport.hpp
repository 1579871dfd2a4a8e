/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/* A mount, and what the engine's files do to one. */
#pragma once

#include <rdmaxx/error_name.hpp>
#include <rdmaxx/fixed_pool.hpp>

#include "conn_params.hpp"
#include "credits.hpp"
#include "kill_timeout.hpp"
#include "sender.hpp"
#include "states.hpp"
#include "tags.hpp"

namespace p9rdma
{

/* A caller that waits for a credit. */
struct Waiter {
	Waiter *next = nullptr;
	p9rdma_call *call = nullptr;
	Slot *slot = nullptr; /* its own, once admitted */
};

struct Watchdog {
	u32 silent_ticks = 0;
	bool heard = false; /* the server has ever replied */
	bool ticking = false;
	bool probing = false;
	bool probe_reads = false;
	bool timed = false; /* the device will not give up by itself */
};

} // namespace p9rdma

/**
 * struct p9_trans_rdma - one 9P mount's RDMA transport
 * @mount: the adaptor's side, with the 9P client
 * @addr: the server's address and port
 * @req_lock: guards every other member, and so the active requests
 * @cm_done: completed by each connection event that changes @state
 * @options: sq_depth, rq_depth, port and privport as mounted, and timeout_ms,
 *	which bounds the whole of connecting
 * @state: moved only by next_state()
 * @cause: why @state went to flushing
 * @cm_id: the connection manager's ID
 * @qp: the protection domain, queue pair and completion queue
 * @params: the sizes that the options, the device and the server allow
 * @dotl: whether the mount speaks 9P2000.L
 * @credits: block a sender when either queue is full, and count excess_rc, the
 *	Receives left posted by requests that got no reply
 * @waiters: the callers that @credits have blocked, in order
 * @tags: which slot each tag on the wire belongs to
 * @sender: the Send Queue
 * @slots: one for each request that has been in flight at the same time
 * @receives: the Receive buffers
 * @flushes: slots whose Tflush waits for @credits
 * @clunks: held fids whose Tclunk waits for @credits
 * @xattr_fids: the fids between their Txattrcreate and their Tclunk
 * @kill_timeout: the tasks that have given up waiting
 * @watchdog: how long the server has been silent
 * @buffer_bytes: what @slots and @receives have added to memory_bytes
 *
 * @cm_id and @qp are gone once @state is closed. Buffers stay, unmapped, until
 * the unmount, so that a caller that is copying never holds up the device.
 */
struct p9_trans_rdma : rdmaxx::Immovable {
	p9rdma_mount *mount = nullptr;
	sockaddr_storage *addr = nullptr;
	mutex *req_lock = nullptr;
	completion *cm_done = nullptr;
	p9rdma_options options{};

	p9rdma::State state = p9rdma::State::init;
	rdmaxx::Error cause = rdmaxx::Error::none;
	rdmaxx::Handle<rdmaxx_endpoint, p9rdma_destroy_id> cm_id;
	rdmaxx::Handle<rdmaxx_qp, rdmaxx_qp_destroy> qp;
	p9rdma::ConnParams params;
	bool dotl = true;

	p9rdma::Credits credits;
	rdmaxx::List<p9rdma::Waiter> waiters;
	p9rdma::Tags<p9rdma::Slot> tags;
	p9rdma::Sender sender;
	rdmaxx::FixedPool<p9rdma::Slot> slots;
	rdmaxx::FixedPool<p9rdma::Receive> receives;
	rdmaxx::List<p9rdma::Slot> flushes;
	rdmaxx::BoxList<p9rdma::HeldFid> clunks;
	rdmaxx::BoxList<p9rdma::XattrFid> xattr_fids;
	p9rdma::KillTimeout kill_timeout;
	p9rdma::Watchdog watchdog;
	s64 buffer_bytes = 0;
};

namespace p9rdma
{

using Transport = p9_trans_rdma;

class [[nodiscard]] Lock : Immovable {
public:
	explicit Lock(Transport &trans) : mutex_(trans.req_lock)
	{
		p9rdma_lock(mutex_);
	}

	~Lock()
	{
		p9rdma_unlock(mutex_);
	}

private:
	mutex *mutex_;
};

inline bool is_up(const Transport &trans)
{
	return trans.state == State::connected;
}

inline void step(Transport &trans, Event event)
{
	trans.state = next_state(trans.state, event);
}

inline void count_error(const Transport &trans, Error cause)
{
	p9rdma_count_error(trans.mount, name_of(cause));
}

/* All of these need the lock. */

/* teardown.cpp: ends the connection, unless @cause is Error::none. */
void fail_on(Transport &trans, Error cause, const char *detail = nullptr);

/* admission.cpp */
/* Makes sure that there is a slot and a Receive for one more request. */
Error reserve(Transport &trans);
/* Null if the gate is closed, or memory is short. */
Slot *admit(Transport &trans);
/* Lets through all that waits and now can: Tflush, Tclunk, then callers. */
void admit_waiting(Transport &trans);
/* Gives the request in @slot its tag, and queues it. */
void send_request(Transport &trans, Slot &slot);

/* exchange.cpp */
/* Handles the completions that have come, if the queue has signalled. */
void poll_if_signalled(Transport &trans);
void poll(Transport &trans);
/* Takes the next step that @slot is ready for, which may be to free it. */
void advance(Transport &trans, Slot &slot);

/* orphans.cpp */
void request_flush(Transport &trans, Slot &slot);
bool must_follow_abandoned(const Transport &trans, const Request &request);
enum class Outcome : u8 { unsent, unknown, replied };
/* For a caller that is leaving, however @request went. */
void guard_fids(Transport &trans, const Request &request, Outcome outcome);
/* Passes @held to a request that names it, or has it clunked, or lets it go. */
void review_fid(Transport &trans, Box<HeldFid> held);
void send_clunk(Transport &trans, Slot &slot, Box<HeldFid> held);

/* watchdog.cpp */
void start_ticking(Transport &trans);

} // namespace p9rdma
