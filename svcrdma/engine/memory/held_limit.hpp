/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/*
 * max_held_kb: the limit on the bytes that all calls with chunks hold. A
 * connection charges bytes to it as its use grows, and keeps the charge while it
 * goes on using them, so a steady load touches nothing shared.
 *
 * A client that stalls keeps what it holds, and cannot be told from a healthy
 * one in advance. So a connection that holds something may take more only if it
 * leaves as much again for the others, and none of the last quarter. That is for
 * the connections that hold nothing.
 */
#pragma once

#include <rdmaxx/list.hpp>
#include <rdmaxx/lock.hpp>
#include <svcrdma/boundary.h>
#include <svcrdma/engine/namespace.hpp>

namespace svcrdma
{

/* Serves the connections that wait in turn, one call each. */
class HeldLimit {
public:
	/* A connection's place in the queue. The limit's lock guards it. */
	struct Waiter {
		Waiter *next = nullptr;
		svcrdma_xprt *xprt = nullptr;
		u32 bytes = 0; /* 0 unless queued or granted */
		bool granted = false;
		bool refused = false; /* by the last charge_more() */
	};

	Error init()
	{
		return state_.init();
	}

	/*
	 * For a connection that holds nothing. If false, ask again for the same
	 * when it is woken.
	 */
	bool charge(Waiter &waiter, u32 bytes);
	/* For one that has @held. A refusal puts it in no queue. */
	bool charge_more(Waiter &waiter, u64 held, u32 bytes);
	void uncharge(u64 bytes);
	/* Uncharges @bytes and whatever @waiter was granted, and forgets it. */
	void leave(Waiter &waiter, u64 bytes);

	/* Whether a connection that holds nothing waits. */
	bool is_exhausted() const
	{
		return read_once(exhausted_);
	}

	/* Whether any waits. The others should then uncharge what they can. */
	bool is_contended() const
	{
		return is_exhausted() || read_once(refused_);
	}

private:
	struct State {
		List<Waiter> queue;
		u64 charged = 0;
	};

	void serve(State &state);
	void set_refused(Waiter &waiter, bool refused);

	/* The other two are written under its lock. */
	Locked<State> state_;
	bool exhausted_ = false;
	u32 refused_ = 0; /* waiters */
};

/* What one connection has charged. Never sleeps, but for init(). */
class HeldCharge : Immovable {
public:
	~HeldCharge();
	Error init(svcrdma_xprt *xprt, HeldLimit *held_limit);

	/*
	 * One caller at a time. If false, the connection will be woken, and
	 * must ask for the same again before anything else.
	 */
	bool hold(u32 bytes);
	void release(u64 bytes);
	/* Uncharges what went unused. Returns whether any charge is left. */
	bool trim();
	/* Whether a call, here or elsewhere, waits for bytes to be released. */
	bool is_contended();

private:
	struct State {
		u64 charged = 0;
		u64 held = 0;
		u64 peak = 0; /* since the last trim */
		bool over_share = false; /* a call waits for a release here */
	};

	void add_held(State &state, u32 bytes);

	HeldLimit *limit_ = nullptr;
	HeldLimit::Waiter waiter_;
	bool queued_ = false;
	bool refused_ = false;
	Locked<State> state_;
};

} // namespace svcrdma
