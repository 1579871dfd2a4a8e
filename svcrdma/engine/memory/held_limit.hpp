/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/*
 * The server-wide cap on the bytes that calls with chunks hold. A connection
 * borrows from the budget as its use grows, and keeps what it has borrowed
 * while it goes on using it, so a steady load touches nothing shared.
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
#include <svcrdma/engine/protocol/wire.hpp>

/* Serves the connections that wait in turn, one call each. */
struct svcrdma_budget {
public:
	/* A connection's place in the queue. The budget's lock guards it. */
	struct Claim {
		Claim *next = nullptr;
		svcrdma_xprt *xprt = nullptr;
		u32 bytes = 0; /* 0 unless queued or granted */
		bool granted = false;
		bool refused = false; /* by the last borrow_more() */
	};

	rdmaxx::Error init()
	{
		return state_.init();
	}

	/*
	 * For a connection that holds nothing. If false, ask again for the same
	 * when it is woken.
	 */
	bool borrow(Claim &claim, u32 bytes);
	/* For one that has @held. A refusal puts it in no queue. */
	bool borrow_more(Claim &claim, u64 held, u32 bytes);
	void repay(u64 bytes);
	/* Repays @bytes and whatever @claim was granted, and forgets it. */
	void leave(Claim &claim, u64 bytes);

	/* Whether a connection that holds nothing waits. */
	bool is_short() const
	{
		return rdmaxx::read_once(short_);
	}

	/* Whether any waits. The others should then repay what they can. */
	bool is_wanted() const
	{
		return is_short() || rdmaxx::read_once(refused_);
	}

private:
	struct State {
		rdmaxx::List<Claim> queue;
		u64 lent = 0;
	};

	void serve(State &state);
	void set_refused(Claim &claim, bool refused);

	/* The other two are written under its lock. */
	rdmaxx::Locked<State> state_;
	bool short_ = false;
	u32 refused_ = 0; /* claims */
};

namespace svcrdma
{

using Budget = svcrdma_budget;

/* What one connection has borrowed. Never sleeps, but for init(). */
class Allowance : Pinned {
public:
	~Allowance();
	Error init(svcrdma_xprt *xprt, Budget *budget);

	/*
	 * One caller at a time. If false, the connection will be woken, and
	 * must ask for the same again before anything else.
	 */
	bool hold(u32 bytes);
	void release(u64 bytes);
	/* Repays what went unused. Returns whether any is still borrowed. */
	bool trim();
	/* Whether a call, here or elsewhere, waits for bytes to be released. */
	bool is_wanted();

private:
	struct State {
		u64 borrowed = 0;
		u64 held = 0;
		u64 peak = 0; /* since the last trim */
		bool over_share = false; /* a call waits for a release here */
	};

	void add_held(State &state, u32 bytes);

	Budget *budget_ = nullptr;
	Budget::Claim claim_;
	bool claiming_ = false;
	bool refused_ = false;
	Locked<State> state_;
};

} // namespace svcrdma
